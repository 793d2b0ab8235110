package sqlite

import (
	"path/filepath"
	"testing"

	"ginnel/pkg/domain/identity"
	"ginnel/pkg/domain/link"
)

func TestTheUpgradeGivesManageToEachAccountsOldestLiveKey(t *testing.T) {
	const both = `["read","write"]`
	keys := []struct {
		account   byte
		scopes    string
		createdAt int
		revokedAt *int
		want      string
	}{
		{1, both, 9, nil, both},
		{1, both, 1, new(2), both},
		{1, `["write"]`, 2, nil, `["write"]`},
		{1, both, 3, nil, `["read","write","manage"]`},
		{1, both, 3, nil, both},
		{2, `["admin"]`, 1, nil, `["admin"]`},
		{2, both, 2, nil, both},
		{3, both, 5, nil, `["read","write","manage"]`},
	}
	dir := folderAt(t, 3)
	conn := answer(dataFile{path: filepath.Join(dir, databaseName)}.connect(t.Context()))(t)
	for i, k := range keys {
		account, id, hash := link.AccountID{k.account}, identity.APIKeyID{byte(i)}, identity.TokenHash{0xff, byte(i)}
		answer(conn.ExecContext(t.Context(), `INSERT INTO api_keys VALUES (?, ?, ?, '', ?, '', ?, ?)`,
			account[:], id[:], hash[:], k.scopes, k.createdAt, k.revokedAt))(t)
	}
	must(t, conn.Close())
	db := open(t, Options{Dir: dir, Clock: afterSamples()})
	for i, k := range keys {
		if got := listText(answer(db.Accounts().APIKeyByHash(t.Context(), identity.TokenHash{0xff, byte(i)}))(t).Scopes); got != k.want {
			t.Errorf("key %d has %s, want %s", i, got, k.want)
		}
	}
}

func TestTheUpgradeCountsExpiredLinksThatStillRedirect(t *testing.T) {
	dir, owner := folderAt(t, 3), link.AccountID{9}
	conn := answer(dataFile{path: filepath.Join(dir, databaseName)}.connect(t.Context()))(t)
	answer(conn.ExecContext(t.Context(), `UPDATE links SET owner = ?, status = 1`, owner[:]))(t)
	must(t, conn.Close())
	wantEqual(t, answer(open(t, Options{Dir: dir, Clock: afterSamples()}).Links().CountActive(t.Context(), owner))(t), 1)
}
