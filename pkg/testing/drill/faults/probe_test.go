package faults

import (
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestAFaultThatDidNotTakeEffectFails(t *testing.T) {
	const request = "GET / HTTP/1.0\r\n\r\n"
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	live := []probe{greets("the server", server.Listener.Addr().String(), request)}
	if err := awaitAnswers(t.Context(), live)(); err != nil {
		t.Fatal(err)
	}
	if proveSilent([]probe{{name: "the server", answers: func() bool { return true }}})() == nil {
		t.Error("something that answers was taken for silent")
	}

	// A frozen process still accepts connections.
	frozen, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer frozen.Close()
	if err := proveSilent([]probe{greets("the frozen server", frozen.Addr().String(), request)})(); err != nil {
		t.Error(err)
	}
}
