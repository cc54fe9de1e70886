package server

import (
	"github.com/valyala/fasthttp"

	"searchd/cmd/searchd/internal/server/ui"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// page serves the web page and its files.
func (s *Server) page(r *request) error {
	content, mediaType, ok := ui.File(r.name)
	if !ok {
		return wire.Errorf(core.ErrNotFound, "the web page has no file %s; open /ui/", wire.Quote(r.name))
	}
	header := &r.http.Response.Header
	header.SetContentType(mediaType)
	header.Set(fasthttp.HeaderContentSecurityPolicy, ui.Policy)
	header.Set(fasthttp.HeaderXContentTypeOptions, "nosniff")
	header.Set(fasthttp.HeaderReferrerPolicy, "no-referrer")
	// After an upgrade, old scripts must not meet new ones.
	header.Set(fasthttp.HeaderCacheControl, "no-cache")
	r.http.Response.SetBodyRaw(content)
	return nil
}

// redirectToPage redirects by a relative address, which also holds behind a proxy's prefix.
func (s *Server) redirectToPage(r *request) error {
	r.http.Response.Header.Set(fasthttp.HeaderLocation, "ui/")
	r.http.SetStatusCode(fasthttp.StatusFound)
	return r.answer(struct{}{})
}
