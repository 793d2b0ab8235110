package e2e

import (
	"net/http"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"ginnel/pkg/api"
	"ginnel/pkg/api/client"
)

// A limit on the size of a process's files fails its writes as a full disk does, and needs no root.
func TestEmbeddedFullDiskRefusesWritesWhileRedirectsGoOn(t *testing.T) {
	t.Parallel()
	s := newInstall(t).serve()
	u := s.newUser(t)
	limitFiles := func(bytes uint64) {
		if err := unix.Prlimit(s.Pid(), unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil); err != nil {
			t.Fatal(err)
		}
	}
	request := api.CreateLink{URL: "https://example.com/" + strings.Repeat("a", 8000)}
	links := []api.Link{u.create(request)}
	limitFiles(2 << 20)
	for {
		l, err := u.Create(t.Context(), request, "")
		if client.Status(err) == http.StatusServiceUnavailable {
			break
		}
		if links = append(links, l); err != nil || len(links) > 2000 {
			t.Fatalf("after %d links: %v", len(links), err)
		}
	}
	for _, l := range links {
		wantVisit(t, l.ShortURL, found(request.URL))
	}

	limitFiles(unix.RLIM_INFINITY)
	eventually(t, "the error of a create once there is room", nil, func() error {
		_, err := u.Create(t.Context(), request, "")
		return err
	})
}
