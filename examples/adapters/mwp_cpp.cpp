// A wirefault adapter for the official MissionWeaveProtocol C++ SDK. Link it with that SDK as
// C++20, and: wirefault run mwp-sdk -- ./mwp_cpp

#include <missionweaveprotocol/admission.hpp>
#include <missionweaveprotocol/canonical.hpp>
#include <missionweaveprotocol/version.hpp>

#include <cstdint>
#include <initializer_list>
#include <iostream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace {

namespace sdk = missionweaveprotocol;
using Bytes = std::vector<std::uint8_t>;
using Reason = sdk::AdmissionReason;
using sdk::Json;

Json object(std::initializer_list<std::pair<std::string, Json>> members) {
  return Json(jsoncons::json_object_arg, members);
}

std::string text(const Json& parent, std::string_view member) {
  return parent.at(member).as_string();
}

Bytes bytes(const Json& parent, std::string_view member) {
  return parent.at(member).as<Bytes>(jsoncons::byte_string_arg, jsoncons::semantic_tag::base64);
}

Json base64(const auto& range) {
  return Json(jsoncons::byte_string_arg, Bytes(range.begin(), range.end()),
              jsoncons::semantic_tag::base64);
}

sdk::Principal principal(const Json& value) { return {text(value, "type"), text(value, "id")}; }

sdk::SignedDocumentKind kind(const Json& request) {
  using enum sdk::SignedDocumentKind;
  for (const auto known : {agent_card, approval, artifact, command, context_package, event,
                           evidence, extension_profile, group_snapshot}) {
    if (sdk::signed_document_kind_id(known) == text(request, "kind")) {
      return known;
    }
  }
  throw std::invalid_argument("not one of the nine kinds");
}

Json refusal(std::string_view message) {
  return object({{"ok", false}, {"error", object({{"message", message}})}});
}

Json rejection(const auto& error, std::string_view stage, std::string_view reason) {
  return object({{"ok", false},
                 {"error", object({{"code", error.wire_code()}, {"message", error.what()}})},
                 {"audit", object({{"stage", stage}, {"reason", reason}})}});
}

Json rejection(const sdk::SignedDocumentVerificationError& error) {
  const auto& diagnostic = error.diagnostic();
  return rejection(error, sdk::verification_stage_id(diagnostic.stage), diagnostic.reason);
}

class Registry final : public sdk::KeyResolver, public sdk::AdmissionCurrentKeyResolver {
 public:
  explicit Registry(const Json& request) : evidence_(bytes(request, "registry")) {}

  sdk::KeyRegistrySnapshot resolve(const sdk::KeyResolutionRequest&) const override {
    return sdk::KeyRegistrySnapshot::organization_wide(evidence_);
  }

  sdk::KeyRegistrySnapshot resolve_current(const sdk::KeyResolutionRequest& key) const override {
    return resolve(key);
  }

 private:
  Bytes evidence_;
};

// An Admission Log and a trusted context that answer as the request says, and list the calls.
class Playback final : public sdk::AdmissionLog, public sdk::TrustedAdmissionContext {
 public:
  Playback(const Json& request, Json& calls) : request_(request), calls_(calls) {}

  sdk::AdmissionLookup lookup(std::string_view organization, std::string_view hash) const override {
    calls_.push_back(
        object({{"call", "lookup"}, {"organizationId", organization}, {"signingHash", hash}}));
    const Json& outcome = request_.at("lookup");
    if (text(outcome, "status") == "authoritative-absence") {
      return sdk::AdmissionLookup::authoritative_absence();
    }
    return sdk::AdmissionLookup::found(play(outcome, Reason::log_authentication_failed));
  }

  sdk::AdmissionContextValue issue(std::string_view, std::string_view) const override {
    calls_.push_back(object({{"call", "trusted-context"}}));
    const Json& context = request_.at_or_null("trustedContext");
    if (context.is_null()) {
      throw sdk::AdmissionAdapterError(Reason::log_unavailable, "no trusted context");
    }
    return {text(context, "admissionRecordId"), text(context, "trustedAcceptedAt"),
            principal(context.at("acceptedBy"))};
  }

  sdk::AuthenticatedAdmissionRecord append_or_return_existing(
      std::string_view organization, std::string_view hash,
      sdk::AssetBytes candidate) const override {
    calls_.push_back(object({{"call", "append"},
                             {"organizationId", organization},
                             {"signingHash", hash},
                             {"record", base64(candidate)}}));
    return play(request_.at_or_null("append"), Reason::append_integrity_not_established);
  }

 private:
  // Returns the outcome's record, or throws its failure.
  static sdk::AuthenticatedAdmissionRecord play(const Json& outcome, Reason integrity_failed) {
    if (outcome.contains("record")) {
      return {bytes(outcome, "record"), principal(outcome.at("authenticatedService"))};
    }
    const std::string status = outcome.is_null() ? "unavailable" : text(outcome, "status");
    const Reason reason = status == "conflict"           ? Reason::record_conflict
                          : status == "unauthenticated"  ? Reason::log_authentication_failed
                          : status == "integrity-failed" ? integrity_failed
                          : status == "indeterminate"    ? Reason::log_indeterminate
                                                         : Reason::log_unavailable;
    throw sdk::AdmissionAdapterError(reason, status);
  }

  const Json& request_;
  Json& calls_;
};

Json hello() {
  const Json library = object({{"name", "missionweaveprotocol-cpp"}, {"version", sdk::version()}});
  const Json ops(jsoncons::json_array_arg, {"canonicalize", "validate", "verify", "admit"});
  return object({{"ok", true}, {"implementation", library}, {"ops", ops}});
}

Json canonicalize(const Json& request) {
  const Bytes document = bytes(request, "document");
  try {
    const auto canonical = sdk::canonicalize_json(std::string(document.begin(), document.end()));
    return object({{"ok", true}, {"canonical", base64(canonical)}});
  } catch (const sdk::StrictJsonError& error) {
    return refusal(error.what());
  } catch (const sdk::CanonicalError& error) {
    return refusal(error.what());
  }
}

class Adapter final {
 public:
  Json answer(const Json& request) const {
    const std::string op = text(request, "op");
    return op == "hello"          ? hello()
           : op == "canonicalize" ? canonicalize(request)
           : op == "validate"     ? validate(request)
           : op == "verify"       ? verify(request)
                                  : admit(request);
  }

 private:
  Json validate(const Json& request) const {
    try {
      const Json document = sdk::parse_strict_json(bytes(request, "document"));
      const auto result = catalog_.validate(text(request, "schema") + ".schema.json", document);
      if (result.valid) {
        return object({{"ok", true}});
      }
      return refusal(result.issue ? result.issue->message : "invalid");
    } catch (const sdk::StrictJsonError& error) {
      return refusal(error.what());
    } catch (const sdk::SchemaError& no_such_schema) {
      return object({{"ok", false}, {"unsupported", no_such_schema.what()}});
    }
  }

  Json verify(const Json& request) const {
    try {
      const auto verified =
          codec_.verify(kind(request), bytes(request, "document"), Registry(request));
      return object({{"ok", true}, {"signingHash", verified.signing_hash()}});
    } catch (const sdk::SignedDocumentVerificationError& error) {
      return rejection(error);
    }
  }

  Json admit(const Json& request) const {
    Json reply, calls(jsoncons::json_array_arg);
    const Playback log(request, calls);
    const Registry registry(request);
    const Bytes document = bytes(request, "document");
    try {
      const auto admitted =
          text(request, "mode") == "first-admission"
              ? admission_.admit_first(kind(request), document, registry, log, log)
              : admission_.verify_historical_admission(kind(request), document, registry, log);
      reply = object({{"ok", true}, {"record", base64(admitted.record_bytes())}});
    } catch (const sdk::SignedDocumentVerificationError& error) {
      reply = rejection(error);
    } catch (const sdk::AdmissionError& error) {
      const auto& diagnostic = error.diagnostic();
      reply = rejection(error, diagnostic.stage, sdk::admission_reason_id(diagnostic.reason));
    }
    reply["calls"] = calls;
    return reply;
  }

  sdk::SchemaCatalog catalog_;
  sdk::SignedDocumentCodec codec_;
  sdk::AdmissionService admission_;
};

}  // namespace

// A stack overflow ends the process. wirefault fails that case and starts the adapter again.
int main() {
  std::ios::sync_with_stdio(false);
  const Adapter adapter;
  for (std::string line; std::getline(std::cin, line);) {
    const Json request = Json::parse(line);
    Json reply;
    try {
      reply = adapter.answer(request);
    } catch (const std::exception& crash) {
      // Whatever the SDK lets escape is a finding.
      reply = object({{"ok", false}, {"crash", crash.what()}});
    }
    reply["id"] = request.at("id");
    std::cout << reply << std::endl;
  }
}
