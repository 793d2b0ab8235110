package cassandra

import (
	"context"
	"errors"
	"testing"

	"github.com/gocql/gocql"

	"ginnel/pkg/domain/link"
)

func TestAFailureHasOneKind(t *testing.T) {
	dc := &datacenter{region: "east"}
	uncertain := dc.writeError(true, dc.readError(gocql.ErrTimeoutNoResponse))
	if !errors.Is(uncertain, link.ErrUncertain) || errors.Is(uncertain, link.ErrUnavailable) {
		t.Errorf("%v: want ErrUncertain alone", uncertain)
	}
	if err := harmless(uncertain); errors.Is(err, link.ErrUncertain) || !errors.Is(err, link.ErrUnavailable) {
		t.Errorf("%v: want ErrUnavailable alone", err)
	}
}

func TestASilentNodeIsNotAClientThatLeft(t *testing.T) {
	ctx, leave := context.WithCancel(t.Context())
	if err := blame(ctx, context.Canceled); errors.Is(err, context.Canceled) {
		t.Errorf("with the caller waiting, got %v", err)
	}
	leave()
	if err := blame(ctx, gocql.ErrTimeoutNoResponse); !errors.Is(err, context.Canceled) {
		t.Errorf("with the caller gone, got %v", err)
	}
}
