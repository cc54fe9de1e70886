package main

import (
	"errors"
	"fmt"
	"os"

	"searchd/cmd/searchd/internal/node"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/terminal"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
)

type statusCommand struct {
	Cluster bool `help:"Show the nodes of a running server's cluster, and which owns each scope."`
	JSON    bool `help:"Print the answer of the HTTP API."`
}

func (c *statusCommand) Run(s *session) error {
	return s.withBackend(node.OpenToRead, func(b *node.Backend) error {
		if c.Cluster {
			return c.showCluster(s, b)
		}
		status, err := ops.Status.Call(s.ctx, b, s.scope(), ops.None{})
		switch {
		case err != nil:
			return err
		case c.JSON:
			return printJSON(status)
		case !status.Exists && status.Indexing == nil && status.Coverage == nil:
			s.noteMissingScope()
			return nil
		}
		return terminal.Status(os.Stdout, s.scope(), s.Ref, status)
	})
}

// showCluster places the scope that was named, or else the first page of them.
func (c *statusCommand) showCluster(s *session, b *node.Backend) error {
	if b.HoldsStorage() {
		return errors.New("no server runs here, so there is no cluster to show; run this beside a node, or give --url")
	}
	page := core.ScopesPage{Scopes: []string{s.Scope}}
	var unlisted error
	if s.Scope == "" {
		page, unlisted = ops.Scopes.Call(s.ctx, b, "", ops.ScopesQuery{Limit: wire.MaxPlacements})
	}
	cluster, err := ops.Cluster.Call(s.ctx, b, "", ops.ClusterQuery{Scopes: page.Scopes})
	switch {
	case err != nil:
		return err
	case c.JSON:
		err = printJSON(cluster)
	case len(cluster.Nodes) == 0:
		return errors.New("the server is no node of a cluster; add [cluster] to its configuration")
	default:
		err = terminal.Cluster(os.Stdout, cluster, page.Next != nil)
	}
	return errors.Join(err, unlisted) // The nodes are shown even while the bucket is out of reach.
}

type scopesCommand struct {
	JSON bool `help:"Print the answer of the HTTP API, with every page in one."`
}

func (c *scopesCommand) Run(s *session) error {
	return s.withBackend(node.OpenToRead, func(b *node.Backend) error {
		all := core.ScopesPage{Scopes: []string{}}
		for after := new(""); after != nil; {
			page, err := ops.Scopes.Call(s.ctx, b, "", ops.ScopesQuery{After: *after})
			if err != nil {
				return err
			}
			all.Scopes, after = append(all.Scopes, page.Scopes...), page.Next
		}
		if c.JSON {
			return printJSON(all)
		}
		if len(all.Scopes) == 0 {
			s.console.Note("There are no scopes yet.")
		}
		for _, name := range all.Scopes {
			if _, err := fmt.Println(terminal.Clean(name)); err != nil {
				return err
			}
		}
		return nil
	})
}
