package analytics

import (
	"context"

	"ginnel/pkg/domain/click"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/stats"
)

// unstored is a window's clicks for one span.
type unstored struct {
	span   stats.Span
	stream click.StreamID
	ledger ledger
	chain  chain
}

// Read implements stats.Reader. It adds what is still in memory to the stored rows of links, so their reports
// are current however long a flush is put off. The rows of accounts are as stored.
func (s *Service) Read(ctx context.Context, spans []stats.Span) ([]stats.Row, error) {
	// Memory is looked at first. A click that is flushed meanwhile is then in both, and offsets tell.
	recent := s.unstored(spans)
	rows, err := s.options.Store.Read(ctx, spans)
	if err != nil || len(recent) == 0 {
		return rows, err
	}
	type rowName struct {
		key    stats.Key
		stream click.StreamID
	}
	places := make(map[rowName]int, len(rows))
	for i := range rows {
		places[rowName{rows[i].Key, rows[i].Stream}] = i
	}
	for _, u := range recent {
		for at, run := range u.ledger.runs(u.chain) {
			name := rowName{u.span.Kind.Key(u.span.Subject, at), u.stream}
			if !u.span.Holds(name.key) {
				continue
			}
			for counted := stats.NoOffset; ; name.stream = stats.Spare(name.stream) {
				if _, stored := places[name]; !stored {
					places[name] = len(rows)
					rows = append(rows, stats.Row{Key: name.key, Stream: name.stream, Through: stats.NoOffset})
				}
				row := &rows[places[name]]
				if counted = max(counted, row.Through); row.Unreadable == nil {
					row.Through = counted
					u.ledger.apply(row, run)
					break
				}
			}
		}
	}
	return rows, nil
}

func (s *Service) unstored(spans []stats.Span) []unstored {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var found []unstored
	for _, w := range s.windows {
		for _, span := range spans {
			if c, ok := w.links[link.ID(span.Subject)]; ok && span.Kind.OfLink() {
				found = append(found, unstored{span: span, stream: w.stream, ledger: w.ledger, chain: c})
			}
		}
	}
	return found
}
