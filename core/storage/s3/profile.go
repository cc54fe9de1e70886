package s3

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/minio/minio-go/v7/pkg/credentials"
	"gopkg.in/ini.v1"
)

// A roleError is the failure to assume a profile's role. It ends the search for
// credentials, since any others would act under an identity that was not meant.
type roleError struct{ error }

// profiles gives the credentials of AWS profiles. The library reads their keys, but
// ignores role_arn, and so would sign as the user who should only assume the role.
type profiles struct {
	// sts is the client for the Security Token Service.
	sts    *http.Client
	region string
}

// retrieve follows source_profile from one profile to the next. seen has those on the way.
func (p profiles) retrieve(cc *credentials.CredContext, name string, seen ...string) (credentials.Value, error) {
	settings := readProfile(name)
	// As in the AWS SDKs, a source that has keys of its own gives those, even if it names a role.
	if settings["role_arn"] == "" || len(seen) > 0 && settings["aws_access_key_id"] != "" {
		return (&credentials.FileAWSCredentials{Profile: name}).RetrieveWithCredContext(cc)
	}
	if slices.Contains(seen, name) {
		return credentials.Value{}, fmt.Errorf("source_profile leads back to %q, which has no keys", name)
	}
	value, err := p.assumeRole(cc, settings, append(seen, name))
	if err != nil {
		return value, roleError{fmt.Errorf("cannot assume %s: %w", settings["role_arn"], err)}
	}
	return value, nil
}

func (p profiles) assumeRole(cc *credentials.CredContext, settings map[string]string, seen []string) (credentials.Value, error) {
	region := cmp.Or(p.region, settings["region"], "us-east-1")
	if file := settings["web_identity_token_file"]; file != "" {
		identity := credentials.STSWebIdentity{Client: p.sts, STSEndpoint: stsEndpoint(region), RoleARN: settings["role_arn"],
			GetWebIDTokenExpiry: func() (*credentials.WebIdentityToken, error) {
				token, err := os.ReadFile(file)
				return &credentials.WebIdentityToken{Token: strings.TrimSpace(string(token))}, err
			}}
		return identity.RetrieveWithCredContext(cc)
	}
	if settings["mfa_serial"] != "" {
		return credentials.Value{}, errors.New("mfa_serial needs a person to type a code")
	}
	source, err := p.source(cc, settings, seen)
	if err != nil {
		return credentials.Value{}, err
	}
	if !hasKeys(source) {
		return credentials.Value{}, errors.New("its source has no keys")
	}
	role := credentials.STSAssumeRole{Client: p.sts, STSEndpoint: stsEndpoint(region), Options: credentials.STSAssumeRoleOptions{
		AccessKey: source.AccessKeyID, SecretKey: source.SecretAccessKey, SessionToken: source.SessionToken, Location: region,
		RoleARN: settings["role_arn"], RoleSessionName: cmp.Or(settings["role_session_name"], "searchd"), ExternalID: settings["external_id"],
	}}
	return role.RetrieveWithCredContext(cc)
}

// source returns the credentials with which a profile's role is assumed.
func (p profiles) source(cc *credentials.CredContext, settings map[string]string, seen []string) (credentials.Value, error) {
	if name := settings["source_profile"]; name != "" {
		return p.retrieve(cc, name, seen...)
	}
	switch settings["credential_source"] {
	case "Environment":
		return new(credentials.EnvAWS).RetrieveWithCredContext(cc)
	case "Ec2InstanceMetadata", "EcsContainer":
		if role, ok := machineRole(p.sts); ok {
			return role.retrieve(cc)
		}
		return credentials.Value{}, errors.New("AWS_EC2_METADATA_DISABLED rules out its credential_source")
	}
	return credentials.Value{}, errors.New("the profile needs source_profile, web_identity_token_file, or a credential_source of Environment, Ec2InstanceMetadata or EcsContainer")
}

func stsEndpoint(region string) string {
	regional := "https://sts." + region + ".amazonaws.com"
	if strings.HasPrefix(region, "cn-") {
		regional += ".cn"
	}
	return cmp.Or(os.Getenv("AWS_ENDPOINT_URL_STS"), os.Getenv("AWS_ENDPOINT_URL"), regional)
}

// readProfile returns a profile's settings, of which those in the credentials file win.
// A file that cannot be read gives none here, since the library then reports it.
func readProfile(name string) map[string]string {
	settings := map[string]string{}
	read := func(variable, usual, section string) {
		path := os.Getenv(variable)
		if home, err := os.UserHomeDir(); path == "" && err == nil {
			path = filepath.Join(home, ".aws", usual)
		}
		// An external id may hold a "#" or a ";".
		if file, err := ini.LoadSources(ini.LoadOptions{SpaceBeforeInlineComment: true}, path); err == nil {
			for _, key := range file.Section(section).Keys() {
				settings[key.Name()] = key.Value()
			}
		}
	}
	if name == "default" {
		read("AWS_CONFIG_FILE", "config", name)
	}
	read("AWS_CONFIG_FILE", "config", "profile "+name)
	read("AWS_SHARED_CREDENTIALS_FILE", "credentials", name)
	return settings
}
