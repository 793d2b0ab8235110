package console

import (
	"context"
	"net/http"
	"testing"
	"time"

	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/memo"
	"ginnel/services/shortener"
)

func TestACopyOfTheCookieEndsWithTheSignOut(t *testing.T) {
	s := newSite(t)
	v, unrelated := s.signedIn(adminKey), s.signedIn(adminKey)
	reader, writer, late := v.elsewhere(), v.elsewhere(), v.elsewhere()
	create := reader.get("").form("create").with("url", plain.URL)
	v.submit(v.get("").form("sign-out")).leadsTo("sign-in?done=signed-out")

	reader.get("export").leadsTo("sign-in?done=signed-out&next=export")
	writer.submit(create).want(http.StatusForbidden, "Your sign-in has ended").lacks("Sign out")
	s.clock.Advance(sessionLifetime - time.Second)
	late.get("").leadsTo("sign-in?done=signed-out")
	unrelated.get("").want(http.StatusOK, "No links yet")
}

func TestASignOutThatIsNotRecordedSaysSoAndIsTriedAgain(t *testing.T) {
	s := newSite(t)
	var fault error = link.ErrUnavailable
	s.watchMemos(func(memo.Memo) error { return fault })
	v := s.signedIn(adminKey)
	copied := v.elsewhere()
	v.submit(v.get("keys").form("create").with("name", "typed")).want(http.StatusServiceUnavailable, `value="typed"`).lacks("Your new key")
	v.submit(v.get("").form("sign-out")).leadsTo("sign-in?done=signed-out")
	v.get("sign-in?done=signed-out").want(http.StatusOK, "couldn’t record").lacks("You have signed out")
	fault = nil
	v.get("sign-in").want(http.StatusOK).lacks("couldn’t record")
	copied.get("").leadsTo("sign-in?done=signed-out")
}

// endless is a store whose scan goes on until it is cancelled.
type endless struct {
	link.Store
	begun chan struct{}
}

func (e endless) Scan(ctx context.Context, _ func(link.Link) error) error {
	close(e.begun)
	<-ctx.Done()
	return ctx.Err()
}

func TestASignOutStopsARunningExport(t *testing.T) {
	begun, ended := make(chan struct{}), make(chan struct{})
	s := newSite(t, func(o *shortener.Options) { o.Store = endless{o.Store, begun} })
	v := s.signedIn(adminKey)
	copied := v.elsewhere()
	go func() {
		defer close(ended)
		defer func() { _ = recover() }() // An export that has begun ends by breaking its connection.
		copied.get("export?format=install")
	}()
	select {
	case <-begun:
	case <-ended:
		t.Fatal("the export never read the links")
	}
	v.submit(v.get("").form("sign-out")).want(http.StatusSeeOther)
	select {
	case <-ended:
	case <-time.After(time.Minute):
		t.Fatal("the export goes on")
	}
}
