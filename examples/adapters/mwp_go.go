// A wirefault adapter for the official MissionWeaveProtocol Go SDK. From a module that requires
// the SDK:
//
//	wirefault run mwp-sdk -- go run path/to/mwp_go.go
package main

import (
	"encoding/json"
	"errors"
	"io"
	"log"
	"os"

	sdk "github.com/missionweaveprotocol/go-sdk"
)

// encoding/json reads and writes a []byte as standard base64.
type request struct {
	ID       uint64
	Op       string
	Schema   string
	Kind     sdk.SignedDocumentKind
	Document []byte
	Registry []byte
}

type object = map[string]any

type registry []byte

func (evidence registry) Resolve(sdk.KeyResolutionRequest) (sdk.KeyRegistrySnapshot, error) {
	return sdk.KeyRegistrySnapshot{
		Completeness:  sdk.KeyRegistryOrganizationWide,
		RegistryBytes: evidence,
	}, nil
}

func refusal(err error) object {
	return object{"ok": false, "error": object{"message": err.Error()}}
}

func canonicalize(document []byte) object {
	canonical, err := sdk.CanonicalizeJSON(document)
	if err != nil {
		return refusal(err)
	}
	return object{"ok": true, "canonical": canonical}
}

func validate(catalog *sdk.SchemaCatalog, asked request) object {
	err := catalog.Validate(asked.Schema+".schema.json", asked.Document)
	var invalid *sdk.DocumentValidationError
	switch {
	case err == nil:
		return object{"ok": true}
	case errors.As(err, &invalid):
		return refusal(err)
	default: // The SDK's only other error is for a schema that it lacks.
		return object{"ok": false, "unsupported": err.Error()}
	}
}

func verify(codec *sdk.SignedDocumentCodec, asked request) object {
	verified, err := codec.Verify(asked.Kind, asked.Document, registry(asked.Registry))
	var rejected *sdk.SignedDocumentVerificationError
	switch {
	case err == nil:
		return object{"ok": true, "signingHash": verified.SigningHash()}
	case errors.As(err, &rejected):
		diagnostic := rejected.ProtectedDiagnostic()
		return object{
			"ok":    false,
			"error": object{"code": rejected.WireCode(), "message": rejected.Error()},
			"audit": object{"stage": diagnostic.Stage(), "reason": diagnostic.Reason()},
		}
	default:
		return object{"ok": false, "crash": err.Error()}
	}
}

// A panic ends the process. wirefault fails that case, shows the panic and starts the adapter again.
func main() {
	catalog, err := sdk.NewEmbeddedSchemaCatalog()
	check(err)
	codec, err := sdk.NewSignedDocumentCodec()
	check(err)
	input, output := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var asked request
		err := input.Decode(&asked)
		if errors.Is(err, io.EOF) {
			return
		}
		check(err)
		var reply object
		switch asked.Op {
		case "hello":
			library := object{"name": "missionweaveprotocol-go", "version": sdk.SDKVersion}
			ops := []string{"canonicalize", "validate", "verify"}
			reply = object{"ok": true, "implementation": library, "ops": ops}
		case "canonicalize":
			reply = canonicalize(asked.Document)
		case "validate":
			reply = validate(catalog, asked)
		default:
			reply = verify(codec, asked)
		}
		reply["id"] = asked.ID
		check(output.Encode(reply))
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
