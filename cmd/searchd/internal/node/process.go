package node

import (
	"context"

	"searchd/cmd/searchd/internal/ingest/files"
	"searchd/cmd/searchd/internal/ops"
	"searchd/cmd/searchd/internal/wire"
)

// process is the ops.Process of a Backend that holds its storage. Its other methods
// lie beside the backup and the cluster.
type process struct{ *Backend }

func (p process) Reload(ctx context.Context, _ ops.None) (wire.Reloaded, error) {
	return p.loader.reload(ctx)
}

func (p process) Cut(ctx context.Context, c wire.Cut) (wire.CutResult, error) {
	return files.Cut(ctx, p.loader.host, c)
}

func (p process) Plugins() (wire.Plugins, error) {
	answer := wire.Plugins{LoadedAt: p.loader.current.Load().at}
	for _, plugin := range p.loader.host.List() {
		if plugin.Err != nil {
			return wire.Plugins{}, plugin.Err
		}
		answer.Plugins = append(answer.Plugins, wire.Plugin{
			Name: plugin.Name, Kind: plugin.Kind, Module: plugin.Module, ABI: plugin.ABI, SHA256: plugin.SHA256, Pinned: plugin.Pinned,
			Trusted: plugin.Trusted, AllowHosts: plugin.AllowHosts, Folder: plugin.Folder, Secrets: plugin.Secrets,
		})
	}
	return answer, nil
}
