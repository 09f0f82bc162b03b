// One HyperNode object, as written.
#pragma once

#include <re2/re2.h>

#include <memory>

#include "scoria/kit/selector.hpp"

namespace scoria {

/// A member that cannot be read is left out. That only makes the HyperNode smaller, so limits still hold.
class HyperNode {
 public:
  explicit HyperNode(Value spec)
      : tier(parse_integer<int32_t>(spec["tier"].text())), tier_name(spec["tierName"].text()) {
    if (tier && *tier < 0) tier.reset();
    if (!tier) problem = "spec.tier must be a whole number from 0";
    for (size_t i = 0; i < spec["members"].size(); ++i) {
      try {
        add_member(spec["members"].at(i));
      } catch (const Refusal& refusal) {
        if (problem.empty()) problem = concat("spec.members[", i, "]: ", refusal.what());
      }
    }
  }

  /// By a pattern or by labels. For names, see `nodes`.
  bool selects(std::string_view node, Value labels) const {
    const re2::StringPiece name(node.data(), node.size());
    return std::ranges::any_of(patterns_,
                               [&](const auto& pattern) { return RE2::PartialMatch(name, *pattern); }) ||
           std::ranges::any_of(selectors_, [&](const LabelSelector& each) { return each.matches(labels); });
  }

  std::optional<int32_t> tier;
  std::string tier_name;
  std::vector<std::string> children;
  std::vector<std::string> nodes;
  std::string problem;  ///< The first, if any.

 private:
  void add_member(Value member) {
    const std::string_view type = member["type"].text();
    const Value selector = member["selector"];
    const Value exact = selector["exactMatch"];
    const Value regex = selector["regexMatch"];
    const Value labels = selector["labelMatch"];
    if (type != "Node" && type != "HyperNode") throw Refusal("type must be Node or HyperNode");
    if ((exact ? 1 : 0) + (regex ? 1 : 0) + (labels ? 1 : 0) != 1)
      throw Refusal("its selector needs exactly one of exactMatch, regexMatch and labelMatch");
    if (exact) {
      (type == "Node" ? nodes : children).emplace_back(exact["name"].text());
    } else if (type == "HyperNode") {
      throw Refusal("a HyperNode can be selected only by exactMatch");
    } else if (regex) {
      add_pattern(regex["pattern"].text());
    } else {
      selectors_.emplace_back(labels);
    }
  }

  void add_pattern(std::string_view written) {
    if (written.empty()) throw Refusal("its pattern is empty");
    auto pattern = std::make_unique<RE2>(re2::StringPiece(written.data(), written.size()), RE2::Quiet);
    if (!pattern->ok()) throw Refusal(concat("its pattern cannot be read: ", pattern->error()));
    patterns_.push_back(std::move(pattern));
  }

  std::vector<std::unique_ptr<RE2>> patterns_;
  std::vector<LabelSelector> selectors_;
};

}  // namespace scoria
