package tracing

import (
	"cmp"
	"context"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/trace"

	"ginnel/pkg/domain/link"
)

// Store adds a span for each read or write of a link that a traced request makes.
func (t *Tracer) Store(next link.Store) link.Store { return store{Store: next, spans: t.spans} }

type store struct {
	link.Store
	spans trace.Tracer
}

// begin starts no trace of its own: background work would drown the requests.
func (s store) begin(ctx context.Context, name string) (end func(error)) {
	if !trace.SpanFromContext(ctx).IsRecording() {
		return func(error) {}
	}
	_, span := s.spans.Start(ctx, "store "+name, trace.WithSpanKind(trace.SpanKindClient))
	return func(err error) {
		if err != nil {
			span.SetAttributes(attribute.String("error.type", string(link.KindOf(err))))
		}
		span.End()
	}
}

func (s store) Get(ctx context.Context, ref link.Ref, reach link.Reach) (link.Link, error) {
	end := s.begin(ctx, "get")
	l, err := s.Store.Get(ctx, ref, reach)
	end(err)
	return l, err
}

func (s store) Insert(ctx context.Context, links []link.Link) []link.Inserted {
	end := s.begin(ctx, "insert")
	results := s.Store.Insert(ctx, links)
	var first error
	for _, result := range results {
		first = cmp.Or(first, result.Err)
	}
	end(first)
	return results
}

func (s store) Replace(ctx context.Context, previous, next link.Link) (link.Wakeup, error) {
	end := s.begin(ctx, "replace")
	wakeup, err := s.Store.Replace(ctx, previous, next)
	end(err)
	return wakeup, err
}

func (s store) List(ctx context.Context, query link.ListQuery) (link.Page, error) {
	end := s.begin(ctx, "list")
	page, err := s.Store.List(ctx, query)
	end(err)
	return page, err
}
