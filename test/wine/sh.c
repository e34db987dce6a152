// Git reaches a remote on the same machine through `sh -c "git-upload-pack 'PATH'"`. This runs only that form.
#include <windows.h>

int wmain(int count, wchar_t **words) {
  if (count < 3) return 2;
  for (wchar_t *at = words[2]; *at; at++) {
    if (*at == L'\'') *at = L'"';
  }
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
