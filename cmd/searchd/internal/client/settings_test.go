package client_test

import (
	"context"
	"testing"

	"searchd/cmd/searchd/internal/client"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
	"searchd/core"
	"searchd/internal/testkit/check"
)

func TestSettingsAreSetEmptiedAndUnset(t *testing.T) {
	onBoth(t, func(t *testing.T, ctx context.Context, svc ops.Service) {
		change := func(c core.SettingsChange) core.ScopeSettings {
			return check.Must(ops.ChangeSettings.Call(ctx, svc, "s", c))
		}
		usual := check.Must(ops.Settings.Call(ctx, svc, "s", ops.None{}))
		set := core.SettingsChange{
			Searchable: core.NamedWeights{"brand": 3}, Synonyms: core.Synonyms{{"tv", "telly"}}, Fusion: core.FuseScores,
			Weights: &core.Weights{Title: new(0.0)}, Language: "french",
		}
		all := change(set)
		check.Equal(t, all.Synonyms, set.Synonyms)
		check.Equal(t, *all.Weights.Title, 0)
		check.Equal(t, change(core.SettingsChange{}), all)
		check.Equal(t, change(core.SettingsChange{Synonyms: core.Synonyms{}}).Synonyms, core.Synonyms{})
		check.Equal(t, change(core.SettingsChange{UnsetSearchable: true, UnsetSynonyms: true, UnsetFusion: true, UnsetWeights: true, UnsetLanguage: true}), usual)
	})
}

func TestEachOfSeveralSearchesHasItsKindOfOutcome(t *testing.T) {
	t.Parallel()
	svc, q := check.Must(client.New(serve(t), token, nil)), core.Query{Q: "tea"}
	got := check.Must(ops.Searches.Call(t.Context(), svc, "", wire.Searches{Searches: []wire.Search{
		{Scope: "s", Query: q}, {Scopes: []string{"s"}, Query: q}, {Scope: "s", Ref: "gone", Query: q},
	}})).Answers
	check.Equal(t, got[0], wire.Outcome{Answer: &core.Answer{Results: []core.Hit{}}})
	check.Equal(t, got[1].Joint.Scopes[0].Scope, "s")
	check.Equal(t, got[2].Error.Code, core.ErrNotFound)
}
