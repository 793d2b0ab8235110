package fleet

import (
	"context"
	"io"
	"net/http"
	"time"

	"ginnel/pkg/api/client"
	"ginnel/pkg/domain/destination"
	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
	"ginnel/pkg/domain/topology"
	"ginnel/pkg/testing/drill/ledger"
)

// browser is a User-Agent that analytics counts as a person.
const browser = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/131.0.0.0 Safari/537.36"

// Account is an account with a client of each region's API.
type Account struct {
	ID link.AccountID
	In map[topology.Region]*client.Client
}

// Clients returns the clients that use an API key.
func (f *Fleet) Clients(id link.AccountID, key identity.Token) Account {
	account := Account{ID: id, In: map[topology.Region]*client.Client{}}
	for _, region := range Regions() {
		account.In[region] = client.New(f.URL(Shortener.In(region)), key)
	}
	return account
}

// Admin returns the clients of the built-in account.
func (f *Fleet) Admin() Account { return f.Clients(link.AdminAccountID(), f.AdminKey) }

// Fetch sends one request as a browser would, and never follows a redirect. The zero answer means that none came.
func (f *Fleet) Fetch(ctx context.Context, method, url string, timeout time.Duration) ledger.Answer {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return ledger.Answer{}
	}
	request.Header.Set("User-Agent", browser)
	response, err := f.visitor.RoundTrip(request)
	if err != nil {
		return ledger.Answer{}
	}
	defer response.Body.Close()
	_, _ = io.Copy(io.Discard, response.Body) // Only so that the connection can be used again.
	return ledger.Answer{Status: response.StatusCode, Location: destination.URL(response.Header.Get("Location"))}
}

// Visit asks a redirect process for a key. GET counts as a click, and HEAD doesn't.
func (f *Fleet) Visit(ctx context.Context, method string, m Member, key link.Key, timeout time.Duration) ledger.Answer {
	return f.Fetch(ctx, method, f.URL(m)+"/"+string(key), timeout)
}
