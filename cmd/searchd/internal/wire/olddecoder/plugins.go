package olddecoder

import (
	"time"

	"searchd/core"
)

// Plugins answers GET /v1/_plugins.
type Plugins struct {
	Plugins []Plugin `json:"plugins"`
	// LoadedAt is the time of the start, or of the last reload that succeeded.
	LoadedAt time.Time `json:"loaded_at"`
}

// A Plugin is host.Info as the API shows it.
type Plugin struct {
	Name       string   `json:"name"`
	Kind       string   `json:"kind"`
	Module     string   `json:"module"`
	ABI        int      `json:"abi"`
	SHA256     string   `json:"sha256"`
	Pinned     bool     `json:"pinned"`
	Trusted    bool     `json:"trusted"`
	AllowHosts []string `json:"allow_hosts"`
	Folder     string   `json:"folder,omitzero"`
	// Secrets has their names alone.
	Secrets []string `json:"secrets"`
}

// Reloaded answers POST /v1/_plugins/reload.
type Reloaded struct {
	// Changed names the plugins that were added, replaced or removed.
	Changed []string `json:"changed"`
	// NeedsRestart names the tables whose changes a reload does not apply.
	NeedsRestart []string `json:"needs_restart"`
}

func (r *reader) cutBy() *core.CutBy {
	if r.null() {
		return nil
	}
	var c core.CutBy
	for key := range r.members() {
		switch string(key) {
		case "chunker":
			c.Chunker = r.nonEmpty()
		case "media_type":
			c.MediaType = r.nonEmpty()
		default:
			r.unknown("chunker and media_type")
		}
	}
	r.require(c.Chunker != "", "chunker")
	return &c
}
