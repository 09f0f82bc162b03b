// Manifest files: what `kubectl apply` takes and `kubectl get` prints.
#pragma once

#include "base/json/fields.hpp"
#include "core/model/change.hpp"
#include "k8s/objects/metadata.hpp"

namespace scoria::host {

struct ManifestFile;

/// One object, of any kind, that knows where it came from.
struct Manifest {
  /// Names the file, the line, the object and the field. It is as slow as place_of().
  std::string message_for(const FieldError& error, Scope scope) const;
  /// Throws an InputError with that message.
  [[noreturn]] void fail(const FieldError& error, Scope scope) const;

  /// Returns "file:line" for one of its values. It is slow, and works only for an object from a file.
  std::string place_of(Value value) const;

  Value root() const { return document.root(); }

  Document document;
  std::string_view api_version;  ///< These two come from the list, for the items of a PodList and the like.
  std::string_view kind;

  std::shared_ptr<const ManifestFile> file;  ///< An object of a live cluster has no file.
  size_t position = 0;                       ///< It is the FileValue::position of `holder`.
  Value holder;                              ///< The file's top-level value or list item that holds it.
  Value outermost;                           ///< It is `holder`, or the list that `holder` is an item of.
};

/// Appends the objects of a YAML or JSON text, with lists taken apart. Throws InputError.
/// An object without a kind is an error, unless there is a `default_kind`, which must be a constant.
void parse_manifests(std::string_view name, std::string contents, std::vector<Manifest>& manifests,
                     std::string_view default_kind = "");

/// Parses a file, a folder's YAML and JSON files in name order, or standard input (`-`).
void read_manifests(const std::string& path, std::vector<Manifest>& manifests,
                    std::string_view default_kind = "");

}  // namespace scoria::host
