-- Rows as format 3 holds them. This file never changes.
INSERT INTO links (key, domain, id, owner, kind, status, version, change, created_at, imported_clicks, title, url, tags, metadata, controls, spent)
VALUES ('guarded', '', x'06000000000000000000000000000000', x'07000000000000000000000000000000', 1, 0, 1, 0, 1000, 0, '', 'https://example.com/', '', '',
  '{"not_before":"1970-01-01T00:00:02Z","max_clicks":9,"imported_spent":1,"password_hash":"hash","redirect_status":308,"forward_query":true,"expired_url":"https://example.com/over"}', 2);
INSERT INTO journal VALUES (1, 'reports', x'08000000000000000000000000000000', x'7b7d');
INSERT INTO webhooks VALUES (x'07000000000000000000000000000000', x'09000000000000000000000000000000', 'https://example.com/hook', '["new_url"]', 'whsec_', 1000, 2000, 'it answered 500');
INSERT INTO jobs VALUES ('scan', 3000, x'0a000000000000000000000000000000', x'06000000000000000000000000000000', 1, x'7b7d');
