package wire

// Backup asks for a copy of scopes in other storage.
type Backup struct {
	To     string   `json:"to" check:"required,nonempty" doc:"A storage URL, or an absolute path on the server's machine."`
	Scopes []string `json:"scopes,omitzero" check:"nonempty" schema:"items.is=ScopeName" doc:"By default all."`
	Verify bool     `json:"verify,omitzero" doc:"Also compare what the destination has already."`
	Bucket Bucket   `json:"bucket,omitzero" doc:"How to reach an s3:// destination, in place of the server's settings."`
}

// Bucket is an S3 store's address and credentials.
type Bucket struct {
	Endpoint        string `json:"endpoint,omitzero"`
	Region          string `json:"region,omitzero"`
	AccessKeyID     string `json:"access_key_id,omitzero"`
	SecretAccessKey string `json:"secret_access_key,omitzero"`
	AllowHTTP       bool   `json:"allow_http,omitzero"`
}
