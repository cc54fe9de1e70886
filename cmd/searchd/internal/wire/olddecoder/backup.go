package olddecoder

// Backup asks for a copy of scopes in other storage.
type Backup struct {
	// To is a storage URL, or an absolute path on the server's machine.
	To string `json:"to"`
	// Scopes is empty for all.
	Scopes []string `json:"scopes,omitzero"`
	Verify bool     `json:"verify,omitzero"`
	// Bucket says how to reach an s3:// destination, in place of the server's settings.
	Bucket Bucket `json:"bucket,omitzero"`
}

// Bucket is an S3 store's address and credentials.
type Bucket struct {
	Endpoint        string `json:"endpoint,omitzero"`
	Region          string `json:"region,omitzero"`
	AccessKeyID     string `json:"access_key_id,omitzero"`
	SecretAccessKey string `json:"secret_access_key,omitzero"`
	AllowHTTP       bool   `json:"allow_http,omitzero"`
}

// DecodeBackup reads the body of a backup.
func DecodeBackup(body []byte) (Backup, error) { return decode(body, (*reader).backup) }

func (r *reader) backup() (b Backup) {
	for key := range r.members() {
		switch string(key) {
		case "to":
			b.To = r.nonEmpty()
		case "scopes":
			if r.null() {
				continue
			}
			for range r.items() {
				b.Scopes = append(b.Scopes, r.string())
			}
			if b.Scopes == nil {
				r.fail("is empty; name a scope, or leave the key out for all")
			}
		case "verify":
			b.Verify = !r.null() && r.boolean()
		case "bucket":
			if !r.null() {
				b.Bucket = r.bucket()
			}
		default:
			r.unknown("to, scopes, verify, bucket")
		}
	}
	r.require(b.To != "", "to")
	return b
}

func (r *reader) bucket() (b Bucket) {
	for key := range r.members() {
		switch string(key) {
		case "endpoint":
			b.Endpoint = r.optional()
		case "region":
			b.Region = r.optional()
		case "access_key_id":
			b.AccessKeyID = r.optional()
		case "secret_access_key":
			b.SecretAccessKey = r.optional()
		case "allow_http":
			b.AllowHTTP = !r.null() && r.boolean()
		default:
			r.unknown("endpoint, region, access_key_id, secret_access_key, allow_http")
		}
	}
	return b
}
