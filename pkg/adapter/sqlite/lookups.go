package sqlite

import (
	"context"
	"sync"

	json "github.com/go-json-experiment/json/v1"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/platform/gather"
)

const (
	// maxLookups bounds the keys that one statement reads. Starting it costs more than finding a key does,
	// but its keys wait for the disk one after another.
	maxLookups = 8
	// lookupWorkers keep a disk busy even from one core, and leave a connection for other brief reads.
	lookupWorkers = lookupConnections - 1
)

type lookup = gather.Call[link.Ref, link.Link]

func (db *DB) startLookups() {
	ctx, stop := context.WithCancel(context.Background())
	db.byKey = gather.NewQueue[link.Ref, link.Link](maxLookups, ctx.Done())
	var workers sync.WaitGroup
	for range lookupWorkers {
		workers.Go(func() { db.byKey.Work(db.lookUp) })
	}
	db.onClose(func() error {
		stop()
		workers.Wait()
		return nil
	})
}

// lookUp has no deadline, which would cost a goroutine for each statement. Its callers have their own.
func (db *DB) lookUp(batch []*lookup) {
	if len(batch) > 1 && db.read(context.Background(), "get", func(q queries) error { return loadLinks(q, batch) }) == nil {
		return
	}
	// One at a time, a damaged row fails only its own caller.
	for _, call := range batch {
		call.Err = db.read(context.Background(), "get", func(q queries) error {
			found, err := loadLink(q, call.Question)
			call.Answer = found.Link
			return orNotFound(err, "link")
		})
	}
}

func loadLinks(q queries, batch []*lookup) error {
	// A JSON object, whose members may repeat, maps keys to domains.
	wanted := []byte{'{'}
	missing := link.Errorf(link.ErrNotFound, "there is no such link")
	for _, call := range batch {
		key, _ := json.Marshal(string(call.Question.Key)) // Strings always marshal.
		domain, _ := json.Marshal(string(call.Question.Domain))
		wanted = append(append(append(append(wanted, key...), ':'), domain...), ',')
		call.Err = missing
	}
	wanted[len(wanted)-1] = '}'
	return q.each(func(row scanner) error {
		found, err := scanLink(row)
		// Each call has a row of its own, so that no two share a slice.
		for _, call := range batch {
			if call.Err != nil && call.Question == found.Ref {
				call.Answer, call.Err = found.Link, nil
				break
			}
		}
		return err
	}, selectLinks+`FROM json_each(?) w CROSS JOIN links l ON l.key = w.key AND l.domain = w.value`, string(wanted))
}
