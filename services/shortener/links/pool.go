package links

import (
	"context"
	"fmt"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/audit"
	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/keypool"
	"ginnel/pkg/domain/link"
)

// Pool describes this region's key pool.
func (s *Service) Pool(ctx context.Context, caller identity.Caller) (api.Pool, error) {
	if err := caller.Require(identity.ScopeAdmin); err != nil {
		return api.Pool{}, err
	}
	status, err := s.options.Pool.Status(ctx)
	if err != nil {
		return api.Pool{}, fmt.Errorf("reading the pool's status: %w", err)
	}
	return api.Pool{Store: describeTier(status.Store), Hot: describeTier(status.Hot), Stopped: status.Stopped}, nil
}

func describeTier(tier keypool.TierStatus) api.PoolTier {
	view := api.PoolTier{LowMark: tier.LowMark, Target: tier.Target}
	if tier.Err == nil {
		view.Depth = &tier.Depth
	}
	return view
}

// ResumePool restarts the sources of keys that were stopped for collisions.
func (s *Service) ResumePool(ctx context.Context, caller identity.Caller) (api.Pool, error) {
	if err := caller.Require(identity.ScopeAdmin); err != nil {
		return api.Pool{}, err
	}
	if err := s.options.Pool.Resume(ctx); err != nil {
		return api.Pool{}, fmt.Errorf("resuming the pool: %w", err)
	}
	s.access.Record(ctx, caller, audit.PoolResumed, link.AccountID{}, "")
	return s.Pool(ctx, caller)
}
