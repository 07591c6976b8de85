// A wirefault adapter for the official MissionWeaveProtocol Java SDK. With the SDK and its
// dependencies on CLASSPATH:
//
//     wirefault run mwp-sdk -- java -Djdk.net.hosts.file=/dev/null MwpJava.java
//
// The empty hosts file turns DNS off, as the SDK gives what a URI has in brackets to the resolver.

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.Base64;
import java.util.Locale;
import java.util.Properties;
import org.missionweaveprotocol.sdk.AdmissionAdapterException;
import org.missionweaveprotocol.sdk.AdmissionContextValue;
import org.missionweaveprotocol.sdk.AdmissionException;
import org.missionweaveprotocol.sdk.AdmissionLog;
import org.missionweaveprotocol.sdk.AdmissionLookup;
import org.missionweaveprotocol.sdk.AdmissionReason;
import org.missionweaveprotocol.sdk.AdmissionService;
import org.missionweaveprotocol.sdk.AuthenticatedAdmissionRecord;
import org.missionweaveprotocol.sdk.CanonicalJson;
import org.missionweaveprotocol.sdk.KeyRegistrySnapshot;
import org.missionweaveprotocol.sdk.KeyResolver;
import org.missionweaveprotocol.sdk.Principal;
import org.missionweaveprotocol.sdk.SchemaCatalog;
import org.missionweaveprotocol.sdk.SchemaValidationException;
import org.missionweaveprotocol.sdk.SignedDocumentCodec;
import org.missionweaveprotocol.sdk.SignedDocumentKind;
import org.missionweaveprotocol.sdk.SignedDocumentVerificationException;
import org.missionweaveprotocol.sdk.TrustedAdmissionContext;

final class MwpJava {
  // A diagnostic may quote a lone surrogate, which only an escape can carry.
  private static final JsonMapper JSON =
      JsonMapper.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();
  private static final String SDK_PROPERTIES =
      "/META-INF/maven/org.missionweaveprotocol/missionweaveprotocol-sdk/pom.properties";

  private final SchemaCatalog catalog;
  private final SignedDocumentCodec codec;
  private final AdmissionService admission;

  private MwpJava() throws IOException {
    catalog = SchemaCatalog.packaged();
    codec = new SignedDocumentCodec(catalog);
    admission = new AdmissionService();
  }

  public static void main(String[] arguments) throws IOException {
    var adapter = new MwpJava();
    var input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      JsonNode request = JSON.readTree(line);
      ObjectNode reply;
      try {
        reply = adapter.answer(request);
      } catch (RuntimeException | StackOverflowError crash) {
        // Whatever the SDK lets escape is a finding.
        reply = reply(false).put("crash", crash.toString());
      }
      System.out.println(JSON.writeValueAsString(reply.set("id", request.get("id"))));
    }
  }

  private ObjectNode answer(JsonNode request) throws IOException {
    return switch (request.get("op").asText()) {
      case "hello" -> hello();
      case "canonicalize" -> canonicalize(bytes(request, "document"));
      case "validate" -> validate(request.get("schema").asText(), bytes(request, "document"));
      case "verify" -> verify(request);
      case "admit" -> admit(request);
      default -> reply(false).put("unsupported", "no such operation");
    };
  }

  private static ObjectNode hello() throws IOException {
    var sdk = new Properties();
    try (var file = SchemaCatalog.class.getResourceAsStream(SDK_PROPERTIES)) {
      sdk.load(file);
    }
    ObjectNode reply = reply(true);
    reply.putObject("implementation")
        .put("name", "missionweaveprotocol-java")
        .put("version", sdk.getProperty("version"));
    reply.putArray("ops").add("canonicalize").add("validate").add("verify").add("admit");
    return reply;
  }

  private static ObjectNode canonicalize(byte[] document) {
    try {
      return reply(true).put("canonical", CanonicalJson.canonicalize(document));
    } catch (IOException | IllegalArgumentException error) {
      // The SDK refuses a value outside JCS with an IllegalArgumentException.
      return refusal(error);
    }
  }

  private ObjectNode validate(String schema, byte[] document) {
    String file = schema + ".schema.json";
    if (!catalog.schemaNames().contains(file)) {
      return reply(false).put("unsupported", "the SDK has no " + file);
    }
    try {
      catalog.validate(file, document);
      return reply(true);
    } catch (IOException | SchemaValidationException error) {
      return refusal(error);
    }
  }

  private ObjectNode verify(JsonNode request) {
    try {
      var verified = codec.verify(kind(request), bytes(request, "document"), registry(request));
      return reply(true).put("signingHash", verified.signingHash());
    } catch (SignedDocumentVerificationException error) {
      return rejection(error);
    }
  }

  private ObjectNode admit(JsonNode request) {
    var log = new Playback(request, JSON.createArrayNode());
    byte[] document = bytes(request, "document");
    KeyResolver registry = registry(request);
    ObjectNode reply;
    try {
      var admitted = request.get("mode").asText().equals("first-admission")
          ? admission.admitFirst(kind(request), document, registry::resolve, log, log)
          : admission.verifyHistoricalAdmission(kind(request), document, registry, log);
      reply = reply(true).put("record", admitted.recordBytes());
    } catch (SignedDocumentVerificationException error) {
      reply = rejection(error);
    } catch (AdmissionException error) {
      var diagnostic = error.diagnostic();
      reply = rejection(error, error.wireCode(), diagnostic.stage(), diagnostic.reason().id());
    }
    return reply.set("calls", log.calls());
  }

  /** An Admission Log and a trusted context that answer as the request says, and list the calls. */
  private record Playback(JsonNode request, ArrayNode calls)
      implements AdmissionLog, TrustedAdmissionContext {
    @Override
    public AdmissionLookup lookup(String organizationId, String signingHash)
        throws AdmissionAdapterException {
      logCall("lookup", organizationId, signingHash);
      JsonNode outcome = request.path("lookup");
      return outcome.path("status").asText().equals("authoritative-absence")
          ? new AdmissionLookup.AuthoritativeAbsence()
          : new AdmissionLookup.Found(play(outcome, AdmissionReason.LOG_AUTHENTICATION_FAILED));
    }

    @Override
    public AdmissionContextValue issue(String organizationId, String signingHash)
        throws AdmissionAdapterException {
      calls.addObject().put("call", "trusted-context");
      JsonNode context = request.path("trustedContext");
      if (!context.isObject()) {
        throw new AdmissionAdapterException(AdmissionReason.LOG_UNAVAILABLE, "no trusted context");
      }
      return new AdmissionContextValue(context.get("admissionRecordId").asText(),
          context.get("trustedAcceptedAt").asText(), principal(context.get("acceptedBy")));
    }

    @Override
    public AuthenticatedAdmissionRecord appendOrReturnExisting(String organizationId,
        String signingHash, byte[] candidate) throws AdmissionAdapterException {
      logCall("append", organizationId, signingHash).put("record", candidate);
      return play(request.path("append"), AdmissionReason.APPEND_INTEGRITY_NOT_ESTABLISHED);
    }

    private ObjectNode logCall(String name, String organizationId, String signingHash) {
      ObjectNode call = calls.addObject().put("call", name);
      return call.put("organizationId", organizationId).put("signingHash", signingHash);
    }

    /** Returns the outcome's record, or throws its failure. */
    private static AuthenticatedAdmissionRecord play(
        JsonNode outcome, AdmissionReason integrityFailed) throws AdmissionAdapterException {
      if (outcome.hasNonNull("record")) {
        return new AuthenticatedAdmissionRecord(
            bytes(outcome, "record"), principal(outcome.get("authenticatedService")));
      }
      String status = outcome.path("status").asText("unavailable");
      throw new AdmissionAdapterException(reason(status, integrityFailed), status);
    }

    private static AdmissionReason reason(String status, AdmissionReason integrityFailed) {
      return switch (status) {
        case "conflict" -> AdmissionReason.RECORD_CONFLICT;
        case "unauthenticated" -> AdmissionReason.LOG_AUTHENTICATION_FAILED;
        case "integrity-failed" -> integrityFailed;
        case "indeterminate" -> AdmissionReason.LOG_INDETERMINATE;
        default -> AdmissionReason.LOG_UNAVAILABLE;
      };
    }

    private static Principal principal(JsonNode principal) {
      return new Principal(principal.get("type").asText(), principal.get("id").asText());
    }
  }

  private static byte[] bytes(JsonNode parent, String member) {
    return Base64.getDecoder().decode(parent.get(member).asText());
  }

  private static SignedDocumentKind kind(JsonNode request) {
    String name = request.get("kind").asText();
    return SignedDocumentKind.valueOf(name.toUpperCase(Locale.ROOT).replace('-', '_'));
  }

  private static KeyResolver registry(JsonNode request) {
    var snapshot = KeyRegistrySnapshot.organizationWide(bytes(request, "registry"));
    return wanted -> snapshot;
  }

  private static ObjectNode reply(boolean ok) {
    return JSON.createObjectNode().put("ok", ok);
  }

  private static ObjectNode refusal(Exception error) {
    ObjectNode reply = reply(false);
    reply.putObject("error").put("message", error.getMessage());
    return reply;
  }

  private static ObjectNode rejection(SignedDocumentVerificationException error) {
    var diagnostic = error.diagnostic();
    return rejection(error, error.wireCode(), diagnostic.stage().id(), diagnostic.reason());
  }

  private static ObjectNode rejection(Exception error, String code, String stage, String reason) {
    ObjectNode reply = reply(false);
    reply.putObject("error").put("code", code).put("message", error.getMessage());
    reply.putObject("audit").put("stage", stage).put("reason", reason);
    return reply;
  }
}
