package console

import (
	"net/http"
	"testing"

	"ginnel/pkg/domain/identity"
)

func TestKeysAndWebhooksNeedManage(t *testing.T) {
	s := newSite(t)
	writer, manager := s.signedIn(s.newKey(identity.ScopeRead, identity.ScopeWrite).APIKey), s.signedIn(s.newKey(identity.ScopeRead, identity.ScopeManage).APIKey)
	writer.get("keys").want(http.StatusOK, "manage scope").lacks("Make a key")
	writer.get("webhooks").want(http.StatusOK, "manage scope").lacks("Add a webhook")
	writer.post("keys", "do", "create", "scopes", "read").want(http.StatusForbidden, "manage scope")
	manager.get("keys").want(http.StatusOK, `value="manage"`).lacks(`value="write"`, `value="admin"`)
	manager.post("keys", "do", "create", "scopes", "manage").want(http.StatusOK, "Your new key")
	manager.get("webhooks").want(http.StatusOK, "Add a webhook")
}

func TestOnlyTheExportThatPromisesKeysHasThem(t *testing.T) {
	s := newSite(t)
	reader, admin := s.signedIn(s.newKey(identity.ScopeRead).APIKey), s.signedIn(adminKey)
	admin.get("transfer").want(http.StatusOK, `value="install"`)
	admin.get("export?format=install").want(http.StatusOK, `"type":"api_key"`)
	admin.get("export?format=jsonl&account=").want(http.StatusOK).lacks("api_key")
	reader.get("transfer").want(http.StatusOK).lacks(`value="install"`)
	reader.get("export?format=install").want(http.StatusForbidden, "admin scope")
}
