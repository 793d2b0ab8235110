package load

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"ginnel/pkg/api"
	"ginnel/pkg/api/client"
	"ginnel/pkg/domain/topology"
	"ginnel/pkg/testing/drill/fleet"
	"ginnel/pkg/testing/drill/ledger"
)

// writeTimeout is shorter than the server's own limits, so that some writes land after their client has left.
const writeTimeout = 3 * time.Second

// busy reports whether a region has as many writes as it should be given.
func (l *Load) busy(region topology.Region) bool {
	return l.writing[l.route(region)].Load() >= maxWrites
}

// send makes one request, records it, and returns the record. Only a create uses idempotencyKey.
func (l *Load) send(ctx context.Context, owner fleet.Account, w ledger.Write, idempotencyKey string) ledger.Write {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	w.Owner, w.Region, w.Start = owner.ID, l.route(w.Region), time.Now()
	l.writing[w.Region].Add(1)
	answer, err := l.request(ctx, owner, w, idempotencyKey)
	if writing := l.writing[w.Region]; ctx.Err() == nil {
		writing.Add(-1)
	} else {
		// The servers are still working on it.
		time.AfterFunc(writeTimeout, func() { writing.Add(-1) })
	}
	w.End, w.Outcome, w.Status = time.Now(), outcomeOf(err, idempotencyKey), client.Status(err)
	switch {
	case err != nil:
		w.Error = err.Error()
	case w.Op != ledger.Delete:
		w.Key, w.Link = answer.Key, stateOf(answer)
	}
	if w.Home = w.Region; w.Key != "" {
		w.Home = l.options.Fleet.Home(w.Key)
	}
	l.options.Ledger.AddWrite(w)
	if err == nil {
		l.stock.wrote(w.Key)
	}
	return w
}

func (l *Load) request(ctx context.Context, owner fleet.Account, w ledger.Write, idempotencyKey string) (api.Link, error) {
	name, region := client.Name{Key: w.Key}, owner.In[w.Region]
	switch w.Op {
	case ledger.Create:
		body := api.CreateLink{URL: string(w.URL)}
		if w.Alias {
			body.Alias = new(string(w.Key))
		}
		if w.TTL > 0 {
			body.TTL = new(w.TTL.String())
		}
		return region.Create(ctx, body, idempotencyKey)
	case ledger.Edit:
		return region.Update(ctx, name, api.PatchLink{URL: api.Set(string(w.URL))}, w.IfVersion)
	case ledger.Delete:
		return api.Link{}, region.Delete(ctx, name)
	case ledger.Restore:
		return region.Restore(ctx, name, api.Lifetime{})
	case ledger.TakeDown:
		return l.admin.In[w.Region].TakeDown(ctx, name, "drill")
	default:
		return l.admin.In[w.Region].LiftTakedown(ctx, name)
	}
}

func outcomeOf(err error, idempotencyKey string) ledger.Outcome {
	problem, explained := errors.AsType[*api.Problem](err)
	network, broken := errors.AsType[*net.OpError](err)
	switch {
	case err == nil:
		return ledger.Acknowledged
	case explained && problem.Status < http.StatusInternalServerError:
		return ledger.Refused
	case explained && problem.Code == "unavailable":
		return ledger.Failed
	case broken && network.Op == "dial" && idempotencyKey == "":
		// With the key, net/http may already have sent the request on a connection that then broke.
		return ledger.Failed
	default:
		return ledger.Unknown
	}
}

func stateOf(l api.Link) ledger.State {
	state := ledger.State{ID: l.ID, Version: l.Version, URL: l.URL, TakenDown: l.TakenDown}
	if l.ExpiresAt != nil {
		state.ExpiresAt = *l.ExpiresAt
	}
	return state
}
