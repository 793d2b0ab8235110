package redirect

import (
	"hash/maphash"
	"sync/atomic"
	"time"

	"ginnel/pkg/domain/link"
)

const (
	// familyLifetime is that of a miss. A family only names keys, so a change to a link never waits for it.
	familyLifetime = 500 * time.Millisecond
	// familySlots bounds the families that are remembered.
	familySlots = 512
)

// families remembers recent reads, each in the one slot that its stem hashes to. Visits share those under way.
type families struct {
	seed  maphash.Seed
	slots [familySlots]atomic.Pointer[familyRead]
}

type familyName struct {
	stem  link.Ref
	reach link.Reach
}

type familyRead struct {
	name   familyName
	start  time.Time
	done   chan struct{}
	family link.Family
	err    error
}

func (s *search) family(stem link.Ref, reach link.Reach) (link.Family, error) {
	name, recent := familyName{stem, reach}, &s.service.families
	slot := &recent.slots[maphash.Comparable(recent.seed, name)%familySlots]
	read := slot.Load()
	if read == nil || read.name != name || s.now.Sub(read.start).Abs() >= familyLifetime {
		reader := s.service.nearby
		if reach != link.Nearby {
			reader = s.service.home
			if err := s.limitAtHome("family"); err != nil {
				return link.Family{}, err
			}
		}
		read = &familyRead{name: name, start: s.now, done: make(chan struct{})}
		slot.Store(read)
		if read.family, read.err = reader.readFamily(stem); read.err != nil {
			slot.CompareAndSwap(read, nil)
		}
		close(read.done)
	}
	<-read.done
	s.now = s.service.options.Clock.Now()
	return read.family, read.err
}

func (r *storeReader) readFamily(stem link.Ref) (family link.Family, err error) {
	ctx := r.reads.Next()
	if err = r.takeTurn(ctx); err == nil {
		family, err = r.options.Store.Family(ctx, stem, r.reach)
		<-r.turns
	}
	if err != nil {
		r.options.Logger.Warn("a look-up of an alias's spellings failed", "error", err)
	}
	return family, err
}
