package mcp

import (
	"context"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"searchd/cmd/searchd/internal/ops"
)

const scopesPage = 200

var scopesTool = sdk.Tool{
	Name: "list_scopes", Title: "List scopes",
	Description: "List the scopes, or collections of documents, that can be searched.",
}

type scopesInput struct {
	After string `json:"after,omitempty" jsonschema:"The next of an earlier answer, to continue the list."`
}

type scopesOutput struct {
	Scopes []string `json:"scopes"`
	Next   *string  `json:"next,omitempty" jsonschema:"Present if more scopes follow. Send it as after."`
}

func (c call) scopes(ctx context.Context, in scopesInput) (scopesOutput, error) {
	page, err := ops.Scopes.Call(ctx, c.service, "", ops.ScopesQuery{After: in.After, Limit: scopesPage})
	return scopesOutput{append([]string{}, page.Scopes...), page.Next}, err
}
