// Package tracing sends OpenTelemetry spans. It only wraps handlers and the store, so a process that doesn't
// trace runs none of it. No span holds a key, a URL or a visitor's address.
package tracing

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/valyala/fasthttp"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace/otlptracehttp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"

	"ginnel/pkg/domain/topology"
)

const (
	// maxWaiting bounds the spans that haven't been sent. Any more are dropped.
	maxWaiting = 2048
	// closeTimeout bounds the last send.
	closeTimeout = 3 * time.Second
)

// Options are what a Tracer needs.
type Options struct {
	// Endpoint is the base URL of a collector that takes OTLP over HTTP.
	Endpoint string
	// Ratio is the share of requests that are traced, unless an API client's traceparent decides.
	Ratio   float64
	Version string
	Region  topology.Region
	Logger  *slog.Logger
}

// Tracer makes spans, and sends them in the background.
type Tracer struct {
	provider *sdk.TracerProvider
	spans    trace.Tracer
}

// Open doesn't wait for the collector.
func Open(ctx context.Context, options Options) (*Tracer, error) {
	exporter, err := otlptracehttp.New(ctx, otlptracehttp.WithEndpointURL(options.Endpoint+"/v1/traces"))
	if err != nil {
		return nil, err
	}
	otel.SetErrorHandler(otel.ErrorHandlerFunc(func(err error) { options.Logger.Warn("spans were not sent", "error", err) }))
	provider := sdk.NewTracerProvider(
		sdk.WithBatcher(exporter, sdk.WithMaxQueueSize(maxWaiting)),
		sdk.WithSampler(sdk.ParentBased(sdk.TraceIDRatioBased(options.Ratio))),
		sdk.WithResource(resource.NewSchemaless(
			attribute.String("service.name", "ginnel"), attribute.String("service.version", options.Version),
			attribute.String("cloud.region", string(options.Region)),
		)),
	)
	return &Tracer{provider: provider, spans: provider.Tracer("ginnel")}, nil
}

// Close sends the spans that wait. A collector that is down doesn't fail it.
func (t *Tracer) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeTimeout)
	defer cancel()
	_ = t.provider.Shutdown(ctx)
	return nil
}

// API starts a span for each request. The router names it, and gives it its status.
func (t *Tracer) API(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx := propagation.TraceContext{}.Extract(r.Context(), propagation.HeaderCarrier(r.Header))
		ctx, span := t.spans.Start(ctx, "request", trace.WithSpanKind(trace.SpanKindServer))
		defer span.End()
		next.ServeHTTP(w, r.WithContext(ctx))
	})
}

// Redirects ignores a visitor's traceparent, which would let anybody have every visit traced.
func (t *Tracer) Redirects(next fasthttp.RequestHandler) fasthttp.RequestHandler {
	return func(request *fasthttp.RequestCtx) {
		_, span := t.spans.Start(context.Background(), "redirect", trace.WithSpanKind(trace.SpanKindServer))
		defer span.End()
		next(request)
		Answered(span, request.Response.StatusCode())
	}
}

// Answered records an HTTP status.
func Answered(span trace.Span, status int) {
	if span.SetAttributes(attribute.Int("http.response.status_code", status)); status >= http.StatusInternalServerError {
		span.SetStatus(codes.Error, "")
	}
}
