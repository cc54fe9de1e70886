package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/wire"
)

type tokenCommand struct {
	Key       string        `placeholder:"NAME" help:"The [[keys]] entry that signs (default: the server's own token)."`
	ExpiresIn time.Duration `default:"15m" placeholder:"DURATION" help:"How long the token lasts, from 1s to 24h (default: 15m)."`
	JSON      bool          `help:"Print the answer of the HTTP API."`
	filterFlags
}

func (c *tokenCommand) Run(s *session) error {
	switch {
	case c.ExpiresIn < time.Second || c.ExpiresIn > wire.MaxTokenLife:
		return usageError{errors.New("--expires-in must be from 1s to 24h")}
	case c.Key != "" && s.URL != "":
		return usageError{errors.New("with --url, the key in SEARCH_TOKEN signs; leave --key out")}
	case s.Ref != "":
		return usageError{errors.New("a token is bound to scopes, and to no ref; leave --ref out")}
	}
	filter, err := c.filter()
	if err != nil {
		return err
	}
	if c.given() && len(filter) == 0 {
		return usageError{errors.New("--filter is empty, and would hide nothing; give a condition, or leave it out")}
	}
	// These may be patterns, which configure would refuse.
	scopes := strings.Split(s.scope(), ",")
	s.Scope = ""
	if err := s.configure(""); err != nil {
		return err
	}
	token, err := node.Mint(s.ctx, node.Options{Config: s.config, URL: s.URL}, c.Key,
		wire.NewToken{Scopes: scopes, Filter: filter, ExpiresIn: uint64(c.ExpiresIn / time.Second)})
	if err != nil {
		return err
	}
	if c.JSON {
		return printJSON(token)
	}
	_, err = fmt.Println(token.Token)
	return err
}
