package identity

import (
	"context"
	"time"
)

// Rate is the size of a token bucket and how fast it fills.
type Rate struct {
	PerSecond float64
	Burst     int
}

// Bucket names what is being limited, such as one API key or one client address.
type Bucket string

// Limiter shares rate limits among processes where it can. It has no errors: it falls back to a local count.
type Limiter interface {
	// Take spends one token and returns 0, or spends none and returns how long until there is one.
	Take(ctx context.Context, bucket Bucket, rate Rate) (retryAfter time.Duration)
	// Refund gives back a token that was taken. A full bucket stays as it is.
	Refund(ctx context.Context, bucket Bucket, rate Rate)
}
