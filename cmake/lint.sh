# Part of ./dev: the format and static checks.
# shellcheck shell=bash disable=SC2154  # ./dev and setup.sh set the variables.

# Sorts the files below the given paths, tracked or new, into the caller's arrays.
sort_files_by_language() {
  local listing file first_line
  listing=$(git -c core.quotePath=false ls-files --cached --others --exclude-standard -- "$@") ||
    die "lint needs a git checkout, and paths inside it"
  while read -r file; do
    # The files of a released ABI are never edited, so later rules cannot apply to them.
    [[ -f $file && $file != tests/compat/[0-9]*/* ]] || continue
    first_line=
    [[ ${file##*/} == *.* ]] || read -r first_line <"$file" || true
    case $file:$first_line in
      *.c: | *.h: | *.cpp: | *.hpp:) cpp_files+=("$file") ;;
      *.sh: | *:'#!'*sh) shell_files+=("$file") ;;
      *.py: | *:'#!'*python3) python_files+=("$file") ;;
    esac
  done <<<"$listing"
}

# check NAME COMMAND...: a failure is noted, and the other checks still run.
check() {
  echo "== $1"
  "${@:2}" || failed+=("$1")
}

# Nothing is built in this folder. It only lists each file's own command.
tidy() {
  configure build/lint Release -DSCORIA_BUILD_TESTS=ON -DCMAKE_UNITY_BUILD=OFF &&
    python3 cmake/tidy.py --stamps "$cache/tidy" --jobs "$jobs" "$@"
}

command_lint() {
  local argument paths=() tidy_options=() cpp_files=() shell_files=() python_files=() failed=()
  for argument; do
    if [[ $argument == --all ]]; then
      tidy_options+=(--all)
    elif [[ -e $argument ]]; then
      paths+=("$argument")
    else
      bad_usage "lint: '$argument' is neither an option nor a path from the top of the checkout"
    fi
  done
  install_packages "${build_packages[@]}" "${test_packages[@]}" "${lint_packages[@]}"
  sort_files_by_language "${paths[@]}"
  ((${#cpp_files[@]} + ${#shell_files[@]} + ${#python_files[@]})) || die "lint: no file to check in ${paths[*]}"

  if ((${#shell_files[@]})); then
    check shellcheck shellcheck --external-sources "${shell_files[@]}"
  fi
  if ((${#python_files[@]})); then
    install_python_tools
    check "ruff format" "$python_tools/bin/ruff" format --quiet --diff "${python_files[@]}"
    check "ruff check" "$python_tools/bin/ruff" check --quiet "${python_files[@]}"
    check mypy "$python_tools/bin/mypy" --strict --scripts-are-modules --no-error-summary "${python_files[@]}"
  fi
  if ((${#cpp_files[@]})); then
    check clang-format clang-format-16 --dry-run --Werror "${cpp_files[@]}"
    check clang-tidy tidy "${tidy_options[@]}" "${cpp_files[@]}"
  fi
  ((${#failed[@]} == 0)) || die "lint failed: $(printf '[%s] ' "${failed[@]}")"
  echo "Lint passed."
}
