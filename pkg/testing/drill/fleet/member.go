package fleet

import (
	"fmt"
	"slices"

	"ginnel/pkg/domain/topology"
)

// Service is one of Ginnel's five.
type Service string

// The services.
const (
	Shortener  Service = "shortener"
	Redirect   Service = "redirect"
	Keygen     Service = "keygen"
	Expiration Service = "expiration"
	Analytics  Service = "analytics"
)

// Services returns all five.
func Services() []Service { return []Service{Shortener, Redirect, Keygen, Expiration, Analytics} }

// Member is one process, which runs one service.
type Member struct {
	Region  topology.Region
	Service Service
	// Second tells apart two processes of a service in a region.
	Second bool
}

// In returns the service's first process in a region.
func (s Service) In(region topology.Region) Member { return Member{Region: region, Service: s} }

// Twin returns the other process of the same service and region.
func (m Member) Twin() Member {
	m.Second = !m.Second
	return m
}

func (m Member) index() int {
	if m.Second {
		return len(Services()) + m.Twin().index()
	}
	return slices.Index(Services(), m.Service)
}

func (m Member) String() string {
	if m.Second {
		return fmt.Sprintf("%s-%s-2", m.Region, m.Service)
	}
	return fmt.Sprintf("%s-%s", m.Region, m.Service)
}

// Redirects returns the two redirect processes of each given region.
func Redirects(regions ...topology.Region) []Member {
	var members []Member
	for _, region := range regions {
		members = append(members, Redirect.In(region), Redirect.In(region).Twin())
	}
	return members
}

// Writers returns the processes that need the recorded slot map.
func Writers(regions ...topology.Region) []Member {
	var members []Member
	for _, region := range regions {
		members = append(members, Shortener.In(region), Keygen.In(region), Expiration.In(region))
	}
	return members
}

// All returns every process that the regions run when healthy.
func All(regions ...topology.Region) []Member {
	members := slices.Concat(Redirects(regions...), Writers(regions...))
	for _, region := range regions {
		members = append(members, Analytics.In(region))
	}
	return members
}
