package node

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"

	"searchd/cmd/searchd/internal/client"
	"searchd/cmd/searchd/internal/ingest"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

// connectToHolder goes through the holder of the storage, once it has answered.
func connectToHolder(ctx context.Context, opts Options, p location, address string) (*Backend, error) {
	var err error
	// The holder may have been started without the token that is set here.
	for _, token := range []string{opts.Config.Token, readToken(p.home)} {
		b := &Backend{opts: opts, Labels: labelsOf(p.remote, p.home)}
		b.service, err = client.New(address, token, nil)
		if err != nil {
			return nil, err
		}
		if token == "" {
			continue
		}
		_, err = ops.Known.Call(ctx, b.service, "default", wire.Hashes{Hashes: []string{}})
		if !errors.Is(err, wire.ErrUnauthorized) {
			if errors.Is(err, core.ErrUnavailable) {
				return nil, err
			}
			return b, nil
		}
	}
	return nil, fmt.Errorf("the server at %s holds the storage %s and needs its token; set SEARCH_TOKEN to the one it was started with", address, opts.Config.Storage.URL)
}

// connectToURL goes through the server at opts.URL.
func connectToURL(opts Options) (*Backend, error) {
	token := opts.Config.Token
	// A token that was made for this machine is never sent to another.
	if u, err := url.Parse(opts.URL); err == nil && isLoopback(u.Hostname()) {
		token = cmp.Or(token, readToken(opts.Config.Home()))
	}
	remote, err := client.New(opts.URL, token, opts.Config.Authorities)
	if err != nil {
		return nil, err
	}
	if token == "" {
		return nil, wire.Errorf(core.ErrInvalid, "--url needs the server's token; set SEARCH_TOKEN or SEARCH_TOKEN_FILE")
	}
	b := &Backend{opts: opts, service: remote}
	if folder := userCache("labels", url.QueryEscape(opts.URL)); folder != "" {
		b.Labels = ingest.ClaimsIn(folder)
	}
	return b, nil
}
