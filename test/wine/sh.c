// Git reaches a remote on the same machine through `sh -c "git-upload-pack 'PATH'"`. This runs only that form.
#include <windows.h>

int wmain(int count, wchar_t **words) {
  if (count < 3) return 2;
  // From sh's quoting to Windows', in place. A quote in the path arrives as '\\''.
  wchar_t *to = words[2];
  for (const wchar_t *from = to; *from; from++) {
    if (wcsncmp(from, L"'\\\\''", 5) == 0) *to++ = *(from += 4);
    else *to++ = *from == L'\'' ? L'"' : *from;
  }
  *to = 0;
  STARTUPINFOW streams = {
      .cb = sizeof streams,
      .dwFlags = STARTF_USESTDHANDLES,
      .hStdInput = GetStdHandle(STD_INPUT_HANDLE),
      .hStdOutput = GetStdHandle(STD_OUTPUT_HANDLE),
      .hStdError = GetStdHandle(STD_ERROR_HANDLE),
  };
  PROCESS_INFORMATION child;
  if (!CreateProcessW(NULL, words[2], NULL, NULL, TRUE, 0, NULL, NULL, &streams, &child)) return 127;
  DWORD exit_code = 1;
  WaitForSingleObject(child.hProcess, INFINITE);
  GetExitCodeProcess(child.hProcess, &exit_code);
  return (int)exit_code;
}
