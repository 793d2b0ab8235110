package analytics

import (
	"context"
	"fmt"
	"slices"

	"ginnel/pkg/domain/click"
	"ginnel/pkg/domain/stats"
)

// progress is how far a stream has been read, and so is ahead of what is stored.
//
// Rows take only rising offsets, but a stream that loses its end gives old offsets to new batches. Those are counted
// in a lap, which has rows and a checkpoint of its own. A batch goes to the first lap that hasn't reached its offset.
// So lap 0 gets the same batches whether or not a reader knows of laps, and no two readers count one twice.
type progress struct {
	stream click.StreamID
	// laps has the last offset of each. lap is the one that took the last batch.
	laps []click.Offset
	lap  int
	// countedTo is the offset up to which the stream, as it is now, has been counted.
	countedTo click.Offset
	sources   stats.Sources
}

// resume finds the place where counting stopped.
func (s *Service) resume(ctx context.Context, stream click.Stream) (*progress, error) {
	p := &progress{stream: stream.ID(), countedTo: stats.NoOffset}
	var checkpoints []stats.Checkpoint
	for lap := 0; ; lap++ {
		checkpoint, err := s.options.Store.Checkpoint(ctx, p.stream.Lap(lap))
		if err != nil {
			return nil, fmt.Errorf("reading the checkpoint of analytics: %w", err)
		}
		if checkpoint.Through == stats.NoOffset {
			break
		}
		if checkpoint.Unreadable != nil {
			s.unreadable.Raise(ctx, checkpoint.Unreadable, "checkpoint", p.stream.Lap(lap))
		}
		checkpoints, p.laps = append(checkpoints, checkpoint), append(p.laps, checkpoint.Through)
	}
	rewindable, _ := stream.(click.Rewindable)
	// No lap is ahead of the one before it, so the first that the stream still holds is the furthest.
	var latest stats.Sources
	for lap, checkpoint := range checkpoints {
		held, err := holds(ctx, rewindable, checkpoint)
		if err != nil {
			return nil, fmt.Errorf("looking for the last batch that was counted: %w", err)
		}
		if held {
			p.lap, p.countedTo, latest = lap, checkpoint.Through, checkpoint.Sources
			break
		}
	}
	// A batch that one lap counted may be sent again and land in another.
	for _, checkpoint := range slices.Backward(checkpoints) {
		p.sources.Merge(checkpoint.Sources)
	}
	p.sources.Merge(latest)
	if rewindable != nil && (p.lap > 0 || p.countedTo == stats.NoOffset) {
		// The last commit may be from before the loss, or by a reader that took the new batches for old ones.
		return p, rewindable.Rewind(p.countedTo + 1)
	}
	return p, nil
}

func holds(ctx context.Context, stream click.Rewindable, checkpoint stats.Checkpoint) (bool, error) {
	if stream == nil || len(checkpoint.Sources) == 0 {
		return true, nil
	}
	last := checkpoint.Sources[len(checkpoint.Sources)-1]
	return stream.Holds(ctx, checkpoint.Through, func(batch click.Batch) bool {
		return batch.Source == last.ID && batch.Number <= last.Number
	})
}

// lapOf may name a lap that has yet to begin.
func (p *progress) lapOf(offset click.Offset) int {
	if lap := slices.IndexFunc(p.laps, func(last click.Offset) bool { return last < offset }); lap >= 0 {
		return lap
	}
	return len(p.laps)
}

// advance notes an entry that is past countedTo, and reports false if its batch is a repeat.
func (p *progress) advance(entry click.Entry) bool {
	if p.lap = p.lapOf(entry.Offset); p.lap == len(p.laps) {
		p.laps = append(p.laps, stats.NoOffset)
	}
	p.laps[p.lap], p.countedTo = entry.Offset, entry.Offset
	return p.sources.Admit(entry.Batch)
}

func (p *progress) checkpoint() stats.Checkpoint {
	return stats.Checkpoint{Through: p.countedTo, Sources: slices.Clone(p.sources)}
}
