// scoria-copy FROM TO: copies the files of one folder to another.
//
// The chart uses it to take plugins out of images that have no shell and no cp. A first init container copies
// this program to a shared volume, and each vendor's image then runs it from there.

#include <cstdio>
#include <filesystem>
#include <stdexcept>

namespace {

namespace fs = std::filesystem;

// The loader refuses what others can write to, and a volume's own folder is open to all.
constexpr fs::perms owner_alone_writes = fs::perms::all & ~(fs::perms::group_write | fs::perms::others_write);

void copy_files(const fs::path& from, const fs::path& to) {
  fs::create_directories(to);
  fs::permissions(to, owner_alone_writes);
  bool found = false;
  for (const fs::directory_entry& entry : fs::directory_iterator(from)) {
    if (!entry.is_regular_file()) continue;
    const fs::path copy = to / entry.path().filename();
    // Init containers run again when a node restarts.
    fs::copy_file(entry.path(), copy, fs::copy_options::overwrite_existing);
    fs::permissions(copy, owner_alone_writes);
    found = true;
  }
  if (!found) throw std::runtime_error("there is no file in " + from.string());
}

}  // namespace

int main(int count, char** words) {
  if (count != 3) {
    std::fputs("Usage: scoria-copy FROM-FOLDER TO-FOLDER\n", stderr);
    return 2;
  }
  try {
    copy_files(words[1], words[2]);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "scoria-copy: %s\n", error.what());
    return 1;
  }
}
