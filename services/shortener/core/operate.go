package core

import (
	"context"
	"fmt"

	"ginnel/pkg/api"
	"ginnel/pkg/link"
)

// maxReasonLength bounds the reason for a takedown, in characters.
const maxReasonLength = 512

// SetTakedown blocks a link for abuse, or lifts the block. It needs no other region for a link that this
// one holds, and it doesn't queue behind other writes.
func (s *Service) SetTakedown(ctx context.Context, caller Caller, ref link.Ref, active bool, reason string) (api.Link, error) {
	if err := caller.Require(link.ScopeAdmin); err != nil {
		return api.Link{}, err
	}
	if err := link.CheckText("reason", reason, maxReasonLength); err != nil {
		return api.Link{}, err
	}
	l, err := s.Find(ctx, caller, ref)
	if err != nil {
		return api.Link{}, err
	}
	// It is written even if this region agrees already: another may hold a decision that hasn't arrived.
	l, err = s.options.Writer.SetTakedown(ctx, l, active, reason)
	return s.viewOrError(ctx, l, err)
}

// Pool describes this region's key pool.
func (s *Service) Pool(ctx context.Context, caller Caller) (api.Pool, error) {
	if err := caller.Require(link.ScopeAdmin); err != nil {
		return api.Pool{}, err
	}
	status, err := s.options.Pool.Status(ctx)
	if err != nil {
		return api.Pool{}, fmt.Errorf("reading the pool's status: %w", err)
	}
	return api.Pool{Store: describeTier(status.Store), Hot: describeTier(status.Hot), Stopped: status.Stopped}, nil
}

func describeTier(tier link.TierStatus) api.PoolTier {
	view := api.PoolTier{LowMark: tier.LowMark, Target: tier.Target}
	if tier.Err == nil {
		view.Depth = &tier.Depth
	}
	return view
}

// ResumePool restarts the sources of keys that were stopped for collisions.
func (s *Service) ResumePool(ctx context.Context, caller Caller) (api.Pool, error) {
	if err := caller.Require(link.ScopeAdmin); err != nil {
		return api.Pool{}, err
	}
	if err := s.options.Pool.Resume(ctx); err != nil {
		return api.Pool{}, fmt.Errorf("resuming the pool: %w", err)
	}
	return s.Pool(ctx, caller)
}

// Domains lists those that the caller may make links on.
func (s *Service) Domains(caller Caller) api.DomainList {
	var list api.DomainList
	for _, site := range s.options.Sites.All() {
		if caller.Account.MayUse(site.Domain) {
			list.Domains = append(list.Domains, api.Domain{Host: site.Host, BaseURL: site.BaseURL, Default: site.Domain == link.DefaultDomain})
		}
	}
	return list
}
