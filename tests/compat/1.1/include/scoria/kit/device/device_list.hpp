// The pod annotation that says which container has what: "id,word,memory,cores:" for each device, and
// a ";" after each container.
#pragma once

#include "scoria/kit/device/board.hpp"

namespace scoria::device {

/// One device of a list.
struct Entry {
  std::string_view id;
  uint32_t slot = 0;      ///< How many ";" come before it.
  uint32_t position = 0;  ///< Within its slot.
  Grant grant{};
};

inline void append_entry(std::string& list, std::string_view id, std::string_view word, int32_t memory,
                         int32_t cores) {
  list.append(id).append(1, ',').append(word).append(1, ',');
  list.append(std::to_string(memory)).append(1, ',').append(std::to_string(cores)).append(1, ':');
}

inline std::optional<Entry> read_entry(std::string_view piece) {
  const std::vector<std::string_view> fields = split(piece, ',');
  if (fields.size() < 4) return std::nullopt;
  const std::optional<int32_t> memory = parse_integer<int32_t>(fields[2]);
  const std::optional<int32_t> cores = parse_integer<int32_t>(fields[3]);
  if (!memory || !cores) return std::nullopt;
  return Entry{.id = fields[0], .grant = {.slots = 1, .memory = *memory, .cores = *cores}};
}

enum class BadEntries { Refuse, Skip };

/// Fills in each entry's amounts, but neither its card nor its container.
inline std::vector<Entry> read_list(std::string_view list, BadEntries bad_entries) {
  std::vector<Entry> entries;
  uint32_t slot = 0;
  for (const std::string_view devices : split(list, ';')) {
    uint32_t position = 0;
    for (const std::string_view piece : split(devices, ':')) {
      if (piece.find(',') == std::string_view::npos) continue;
      std::optional<Entry> entry = read_entry(piece);
      if (bad_entries == BadEntries::Skip && (!entry || entry->grant.memory < 0 || entry->grant.cores < 0))
        continue;
      if (!entry) refuse(excerpt(piece), " is not id,type,memory,cores");
      entry->slot = slot;
      entry->position = position++;
      entries.push_back(*entry);
    }
    ++slot;
  }
  return entries;
}

/// Node plugins take each device off their copy of the list as they hand it over.
inline bool lists_a_device(std::string_view list) {
  return list.find(',') != std::string_view::npos;
}

/// For lists that leave out containers without devices: the slots in use belong, in order, to the containers
/// that asked. Any further ones go to the last container, so that they still count.
inline void match_in_order(std::span<Entry> entries, std::span<const uint32_t> askers, uint32_t last) {
  size_t next = 0;
  uint32_t container = last;
  for (Entry& entry : entries) {
    if (entry.position == 0) container = next < askers.size() ? askers[next++] : last;
    entry.grant.container = container;
  }
}

}  // namespace scoria::device
