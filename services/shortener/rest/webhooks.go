package rest

import (
	"net/http"

	"ginnel/pkg/api"
	"ginnel/pkg/domain/webhook"
	"ginnel/services/shortener/web"
)

func (s *server) webhookRoutes() []route {
	account := []string{"account"}
	return []route{
		{method: http.MethodPost, path: "/webhooks", handle: s.createWebhook, maxBody: maxBody},
		{method: http.MethodGet, path: "/webhooks", handle: s.listWebhooks, query: account},
		{method: http.MethodDelete, path: "/webhooks/:id", handle: s.deleteWebhook, query: account},
	}
}

func (s *server) createWebhook(r *request) error {
	body, err := web.Decode[api.CreateWebhook](r.body)
	if err != nil {
		return err
	}
	created, err := s.Hooks.CreateWebhook(r.ctx, r.caller, body)
	return reply(r, http.StatusCreated, created, err)
}

func (s *server) listWebhooks(r *request) error {
	list, err := s.Hooks.ListWebhooks(r.ctx, r.caller, r.query.Get("account"))
	return reply(r, http.StatusOK, list, err)
}

func (s *server) deleteWebhook(r *request) error {
	id, err := pathID[webhook.Webhook](r, "id")
	if err != nil {
		return err
	}
	return r.replyEmpty(s.Hooks.DeleteWebhook(r.ctx, r.caller, r.query.Get("account"), id))
}
