package wire

import "time"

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
	// Files and MediaTypes send files to it.
	Files      []string `json:"files,omitzero"`
	MediaTypes []string `json:"media_types,omitzero"`
}

// Reloaded answers POST /v1/_plugins/reload.
type Reloaded struct {
	// Changed names the plugins that were added, replaced or removed.
	Changed []string `json:"changed"`
	// NeedsRestart names the tables whose changes a reload does not apply.
	NeedsRestart []string `json:"needs_restart"`
}

// Backup asks for a copy of scopes in other storage.
type Backup struct {
	To     string   `json:"to" check:"required,nonempty" doc:"A storage URL, or an absolute path on the server's machine."`
	Scopes []string `json:"scopes,omitzero" check:"nonempty" schema:"items.is=ScopeName" doc:"By default all."`
	Verify bool     `json:"verify,omitzero" doc:"Also compare what the destination has already."`
	Bucket Bucket   `json:"bucket,omitzero" doc:"How to reach an s3:// destination, in place of the server's settings."`
}

// Bucket is an S3 store's address and credentials.
type Bucket struct {
	Endpoint                  string `json:"endpoint,omitzero"`
	Region                    string `json:"region,omitzero"`
	AccessKeyID               string `json:"access_key_id,omitzero"`
	SecretAccessKey           string `json:"secret_access_key,omitzero"`
	AllowHTTP                 bool   `json:"allow_http,omitzero"`
	SessionToken              string `json:"session_token,omitzero"`
	VirtualHostedStyleRequest *bool  `json:"virtual_hosted_style_request,omitzero"`
	ServerSideEncryption      string `json:"server_side_encryption,omitzero"`
	SSEKMSKeyID               string `json:"sse_kms_key_id,omitzero"`
	SSEBucketKeyEnabled       *bool  `json:"sse_bucket_key_enabled,omitzero"`
	SSECustomerKeyBase64      string `json:"sse_customer_key_base64,omitzero"`
}
