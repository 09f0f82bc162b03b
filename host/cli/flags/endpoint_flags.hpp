// Declares the options of `run` that say what its endpoints show, and to whom.
#pragma once

#include "cli/command.hpp"
#include "server/http/endpoints.hpp"

namespace scoria::host {

class EndpointFlags {
 public:
  explicit EndpointFlags(CommandLine& line) {
    line.choice("view", {"loopback", "anyone", "nobody"}, "Who gets the HTML view at /", view_);
    line.option(
        "metrics", "LIST",
        "Optional series: none, or some of cards,pods,volcano,hami,hami-legacy (default: cards,volcano,hami)",
        metrics_);
    line.option("metrics-token-file", "FILE",
                "A scraper with this bearer token also gets the series that name pods", token_file_);
  }

  /// Throws InputError.
  EndpointOptions read() const {
    const ViewAccess other = view_ == "anyone" ? ViewAccess::Anyone : ViewAccess::Nobody;
    return {.view = view_ == "loopback" ? ViewAccess::Loopback : other,
            .metrics = MetricChoice::parse(metrics_),
            .token_file = token_file_};
  }

 private:
  std::string view_;
  std::string metrics_{MetricChoice::usual};
  std::optional<std::filesystem::path> token_file_;
};

}  // namespace scoria::host
