package access

import (
	"context"
	"net/netip"

	"ginnel/pkg/domain/identity"
)

// People send forms slowly, and the console stores the answer to each, even for a visitor with no key.
const (
	formRate  = 5
	formBurst = 100
)

// LimitForms counts a console form against its address's limit for those.
func (s *Service) LimitForms(ctx context.Context, client netip.Addr) error {
	return s.Limit(ctx, AddressBucket("form", client), identity.Rate{PerSecond: formRate, Burst: formBurst}, "forms a second from one address")
}
