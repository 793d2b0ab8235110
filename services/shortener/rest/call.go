package rest

import (
	"context"

	"ginnel/pkg/domain/identity"
)

// input reads one argument of a use case from a request.
type input[T any] = func(*request) (T, error)

// handler returns what reply sends.
type handler = input[any]

// with handles a request once an input has been read.
func with[A any](a input[A], handle func(*request, A) (any, error)) handler {
	return func(r *request) (any, error) {
		value, err := a(r)
		if err != nil {
			return nil, err
		}
		return handle(r, value)
	}
}

// call0 to call3 answer with what a use case returns, given that many inputs.
func call0[R any](use func(context.Context, identity.Caller) (R, error)) handler {
	return func(r *request) (any, error) { return use(r.ctx, r.caller) }
}

func call1[A, R any](use func(context.Context, identity.Caller, A) (R, error), a input[A]) handler {
	return with(a, func(r *request, a A) (any, error) { return use(r.ctx, r.caller, a) })
}

func call2[A, B, R any](use func(context.Context, identity.Caller, A, B) (R, error), a input[A], b input[B]) handler {
	return with(a, func(r *request, a A) (any, error) {
		return call1(func(ctx context.Context, caller identity.Caller, b B) (R, error) { return use(ctx, caller, a, b) }, b)(r)
	})
}

func call3[A, B, C, R any](use func(context.Context, identity.Caller, A, B, C) (R, error), a input[A], b input[B], c input[C]) handler {
	return with(a, func(r *request, a A) (any, error) {
		return call2(func(ctx context.Context, caller identity.Caller, b B, c C) (R, error) {
			return use(ctx, caller, a, b, c)
		}, b, c)(r)
	})
}

// do2 is call2 for a use case that returns only an error.
func do2[A, B any](use func(context.Context, identity.Caller, A, B) error, a input[A], b input[B]) handler {
	return call2(func(ctx context.Context, caller identity.Caller, a A, b B) (any, error) {
		return nil, use(ctx, caller, a, b)
	}, a, b)
}
