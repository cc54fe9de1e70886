// Package ui holds the web page: plain files, served as they are written.
//
// The page is a client of the HTTP API and holds no secret, so anyone may load
// it. It makes elements and text nodes, never markup from strings, and Policy
// has the browser enforce that.
package ui

import (
	"cmp"
	"embed"
	"net/url"
	"path"
	"strings"
)

// Policy is the content security policy. The page runs only its own files, talks
// only to its own server, cannot be framed, and cannot parse a string as HTML.
const Policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

//go:embed static
var files embed.FS

// mediaTypes does not ask the system, whose table may be wrong or missing.
var mediaTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// File returns the file at a path under /ui/. The empty path is the page itself.
func File(name string) (content []byte, mediaType string, ok bool) {
	name = cmp.Or(name, "index.html")
	content, err := files.ReadFile("static/" + name)
	return content, mediaTypes[path.Ext(name)], err == nil
}

// Link returns the address of a server's page, signed in if there is a token.
// The token is in the fragment, which browsers do not send.
func Link(server, token string) string {
	if token == "" {
		return server + "/ui/"
	}
	// The page reads a plus as itself, since people paste keys into such links.
	return server + "/ui/#token=" + strings.ReplaceAll(url.QueryEscape(token), "+", "%20")
}
