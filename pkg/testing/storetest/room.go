package storetest

import "ginnel/pkg/domain/link"

func countRedirecting(r rig) {
	leadOn := func(l *link.Link) { l.Controls.ExpiredURL = "https://example.com/over" }
	expire := func(l *link.Link) { l.Status = link.StatusExpired }
	plain, _ := r.edit(r.add(), expire)
	leading, _ := r.edit(r.add(leadOn), expire)
	r.wantActive(r.owner, 1)
	r.edit(plain, leadOn)
	r.wantActive(r.owner, 2)
	r.edit(leading, r.deleted)
	r.wantActive(r.owner, 1)
}
