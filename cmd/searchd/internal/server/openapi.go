package server

import "searchd/cmd/searchd/internal/server/openapi"

func (s *Server) describe(r *request) error {
	document, err := openapi.JSON()
	r.http.Response.SetBodyRaw(document)
	return err
}
