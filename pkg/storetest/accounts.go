package storetest

import (
	"bytes"
	"crypto/sha256"
	"slices"
	"time"

	"ginnel/pkg/link"
)

// staleWritesUndoNothing writes from copies that were all read before any of the writes. It leaves the owner blank.
func staleWritesUndoNothing(r rig) {
	put := func(account link.Account, fields ...link.AccountField) link.Account {
		account.ID = r.owner
		must(r.t, r.Accounts.PutAccount(r.t.Context(), account, fields...))
		got, err := r.Accounts.Account(r.t.Context(), r.owner)
		must(r.t, err)
		return got
	}
	want := link.Account{ID: r.owner, Name: "renamed", Quota: 7, Domains: []link.Domain{"z.example"}, TakenDownAt: r.now()}
	put(link.Account{TakenDownAt: want.TakenDownAt}, link.AccountTakedown, link.AccountCreatedAt)
	put(link.Account{Name: want.Name}, link.AccountName)
	wantSame(r.t, "the account after edits of other fields",
		put(link.Account{Quota: want.Quota, Domains: want.Domains}, link.AccountQuota, link.AccountDomains), want)
	wantSame(r.t, "the takedown after the whole account is stored", put(link.Account{}).TakenDownAt, want.TakenDownAt)
	wantSame(r.t, "the account after the takedown is lifted",
		put(link.Account{Name: "stale"}, link.AccountTakedown), link.Account{ID: r.owner})
}

func accountsAreKept(r rig) {
	ctx := r.t.Context()
	_, err := r.Accounts.Account(ctx, r.owner)
	wantKind(r.t, "getting an unknown account", err, link.ErrNotFound)
	for _, account := range []link.Account{
		{ID: r.owner, Name: `Zoë's "team"`, CreatedAt: r.now(), Quota: 1 << 40, Domains: []link.Domain{"z.example", link.DefaultDomain}},
		{ID: r.owner, Name: "only the default domain", CreatedAt: r.now(), TakenDownAt: r.now(), Domains: []link.Domain{link.DefaultDomain}},
	} {
		must(r.t, r.Accounts.PutAccount(ctx, account))
		got, err := r.Accounts.Account(ctx, r.owner)
		must(r.t, err)
		wantSame(r.t, "the account", got, account)
	}

	staleWritesUndoNothing(r)

	want, got := map[link.AccountID][]link.Account{r.owner: {{ID: r.owner}}}, map[link.AccountID][]link.Account{}
	for _, id := range append(race(func(int) link.AccountID { return link.NewAccountID() }), link.AdminAccountID()) {
		want[id] = []link.Account{{ID: id, Name: id.String(), CreatedAt: r.now()}}
		must(r.t, r.Accounts.PutAccount(ctx, want[id][0]))
	}
	const limit = 3
	var after link.AccountID
	for range maxPages {
		page, err := r.Accounts.ListAccounts(ctx, after, limit)
		must(r.t, err)
		if len(page) == 0 {
			break
		}
		wantSame(r.t, "whether a page is within its limit", len(page) <= limit, true)
		for _, account := range page {
			if after = account.ID; want[after] != nil {
				got[after] = append(got[after], account)
			}
		}
	}
	wantSame(r.t, "the accounts listed", got, want)
}

func (r rig) wantAPIKeys(want ...link.APIKey) {
	r.t.Helper()
	slices.SortFunc(want, func(a, b link.APIKey) int { return bytes.Compare(a.ID[:], b.ID[:]) })
	listed, err := r.Accounts.ListAPIKeys(r.t.Context(), r.owner)
	must(r.t, err)
	wantSame(r.t, "the account's keys", listed, want)
	for _, key := range want {
		got, err := r.Accounts.APIKeyByHash(r.t.Context(), key.Hash)
		must(r.t, err)
		wantSame(r.t, "the key with that hash", got, key)
	}
}

func (r rig) newAPIKey(scopes ...link.Scope) link.APIKey {
	key, _ := link.NewAPIKey(r.owner, "Zoë's laptop", scopes, r.now())
	return key
}

func apiKeysAreKept(r rig) {
	r.wantAPIKeys()
	keys := []link.APIKey{r.newAPIKey(link.ScopeWrite, link.ScopeRead), r.newAPIKey(link.ScopeAdmin), r.newAPIKey(link.ScopeRead)}
	keys = append(keys, r.newAPIKey(link.ScopeManage), r.newAPIKey(link.ScopeRead, link.ScopeManage, link.ScopeAdmin))
	keys[0].ID[0], keys[1].RevokedAt = 0xff, r.now()
	others := r.newAPIKey(link.ScopeRead)
	others.Account = link.NewAccountID()
	for _, key := range append(keys, others, keys[0]) {
		must(r.t, r.Accounts.PutAPIKey(r.t.Context(), key))
	}
	r.wantAPIKeys(keys...)
	_, err := r.Accounts.APIKeyByHash(r.t.Context(), link.Token("unknown").Hash())
	wantKind(r.t, "getting an unknown key", err, link.ErrNotFound)
}

func revocationHolds(r rig) {
	ctx, key, kept := r.t.Context(), r.newAPIKey(link.ScopeRead), r.newAPIKey(link.ScopeRead)
	must(r.t, r.Accounts.PutAPIKey(ctx, key))
	must(r.t, r.Accounts.PutAPIKey(ctx, kept))
	wantKind(r.t, "revoking an unknown key", r.Accounts.RevokeAPIKey(ctx, r.owner, r.newAPIKey().ID, r.now()), link.ErrNotFound)
	wantKind(r.t, "revoking another account's key", r.Accounts.RevokeAPIKey(ctx, link.NewAccountID(), kept.ID, r.now()), link.ErrNotFound)

	revoked := key
	revoked.RevokedAt = r.now()
	for range 2 {
		must(r.t, r.Accounts.RevokeAPIKey(ctx, r.owner, key.ID, revoked.RevokedAt))
		r.wantAPIKeys(revoked, kept)
		must(r.t, r.Accounts.PutAPIKey(ctx, key))
		r.wantAPIKeys(revoked, kept)
	}
}

// newPlan returns a plan that differs from every other, under the rig's one name.
func (r rig) newPlan(revision int) link.Plan {
	id := link.NewID()
	return link.Plan{
		Name: link.PlanName{Owner: r.owner, Key: `order "№ 1"`}, Fingerprint: sha256.Sum256(id[:]),
		CreatedAt: r.now(), Revision: revision,
		Links: []link.PlannedLink{
			{Ref: link.Ref{Key: link.GenerateKey()}, ID: id},
			{},
			{Ref: link.Ref{Domain: "one.example", Key: "größe"}, ID: link.NewID(), Reused: true},
		},
	}
}

// storePlan begins a first revision, and revises to any other.
func (r rig) storePlan(plan link.Plan) (link.Plan, error) {
	if plan.Revision == 1 {
		return r.Plans.BeginPlan(r.t.Context(), plan)
	}
	return r.Plans.RevisePlan(r.t.Context(), plan)
}

func (r rig) wantPlan(offered, want link.Plan) {
	r.t.Helper()
	got, err := r.storePlan(offered)
	must(r.t, err)
	wantSame(r.t, "the stored plan", got, want)
}

func firstPlanStands(r rig) {
	first, second := r.newPlan(1), r.newPlan(2)
	r.wantPlan(first, first)
	r.wantPlan(r.newPlan(1), first)
	r.wantPlan(r.newPlan(3), first)
	r.wantPlan(second, second)
	r.wantPlan(r.newPlan(2), second)
	r.wantPlan(first, second)

	otherOwner, otherKey := r.newPlan(1), r.newPlan(1)
	otherOwner.Name.Owner, otherKey.Name.Key = link.NewAccountID(), `ORDER "№ 1"`
	r.wantPlan(otherOwner, otherOwner)
	r.wantPlan(otherKey, otherKey)
}

func racingPlans(r rig) {
	type answer struct {
		plan link.Plan
		err  error
	}
	for revision := 1; revision <= 3; revision++ {
		answers := race(func(int) answer {
			plan, err := r.storePlan(r.newPlan(revision))
			return answer{plan, err}
		})
		stored, err := r.storePlan(r.newPlan(revision))
		must(r.t, err)
		wantSame(r.t, "the revision", stored.Revision, revision)
		for _, answer := range answers {
			if !isInconclusive(answer.err) {
				must(r.t, answer.err)
				wantSame(r.t, "a racer's plan", answer.plan, stored)
			}
		}
	}
}

func planExpires(r rig) {
	first := r.newPlan(1)
	first.CreatedAt = r.now().Add(-time.Hour)
	r.wantPlan(first, first)
	r.clock.Advance(link.PlanLifetime - time.Hour - time.Second)
	r.wantPlan(r.newPlan(1), first)
	r.clock.Advance(2 * time.Second)
	second := r.newPlan(1)
	r.wantPlan(second, second)
	r.wantPlan(r.newPlan(1), second)
}
