package redirect

import (
	"context"
	"hash/maphash"
	"time"

	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/part/password"
)

const (
	// One client may get a link's password wrong clientGuessBurst times, and then once in 6 seconds. All clients
	// together may do so linkGuessesPerSecond.
	clientGuessesPerSecond = 1.0 / 6
	clientGuessBurst       = 10
	linkGuessesPerSecond   = 5
	linkGuessBurst         = 100
	// guessQueues bounds the passwords that are being checked, and guessPatience the wait in a queue.
	guessQueues   = 32
	guessPatience = 10 * time.Second
)

// guesses checks passwords, and limits the wrong ones. A try is charged before its check, so that a flood can't
// outrun the limit, and refunded unless it was wrong.
type guesses struct {
	limiter identity.Limiter
	hasher  *password.Hasher
	seed    maphash.Seed
	// queues take a client's tries one at a time, or a class behind one address would use up its tokens on tries
	// that were about to be refunded.
	queues [guessQueues]chan struct{}
}

func newGuesses(limiter identity.Limiter, hasher *password.Hasher) *guesses {
	g := &guesses{limiter: limiter, hasher: hasher, seed: maphash.MakeSeed()}
	for i := range g.queues {
		g.queues[i] = make(chan struct{}, 1)
	}
	return g
}

// check fails with ErrRateLimited after too many wrong passwords, from the client or from everybody.
func (g *guesses) check(client, everybody identity.Bucket, hash link.PasswordHash, guess string) (right bool, err error) {
	queue := g.queues[maphash.Comparable(g.seed, client)%guessQueues]
	select {
	case queue <- struct{}{}:
		defer func() { <-queue }()
	case <-time.After(guessPatience):
		return false, link.Errorf(link.ErrUnavailable, "the server is busy with other passwords")
	}
	for _, limit := range []struct {
		bucket identity.Bucket
		rate   identity.Rate
	}{
		{client, identity.Rate{PerSecond: clientGuessesPerSecond, Burst: clientGuessBurst}},
		{everybody, identity.Rate{PerSecond: linkGuessesPerSecond, Burst: linkGuessBurst}},
	} {
		if err := take(g.limiter, limit.bucket, limit.rate); err != nil {
			return false, err
		}
		defer func() {
			if right || err != nil {
				g.refund(limit.bucket, limit.rate)
			}
		}()
	}
	return g.hasher.Matches(context.Background(), hash, guess)
}

func (g *guesses) refund(bucket identity.Bucket, rate identity.Rate) {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	g.limiter.Refund(ctx, bucket, rate)
}
