// A Windows program that compiles HLSL with the d3dcompiler_47.dll beside it, as wgpu does. usage: compile FILE ENTRY

#define COBJMACROS
#include <d3dcompiler.h>
#include <stdio.h>

int wmain(int count, wchar_t **arguments) {
    if (count != 3) return 2;
    char entry[1024];
    snprintf(entry, sizeof entry, "%ls", arguments[2]);

    ID3DBlob *code = NULL, *log = NULL;
    UINT flags = D3DCOMPILE_ENABLE_STRICTNESS;
    HRESULT outcome = D3DCompileFromFile(arguments[1], NULL, NULL, entry, "cs_5_1", flags, 0, &code, &log);
    if (FAILED(outcome)) fputs(log ? ID3D10Blob_GetBufferPointer(log) : "FXC failed, and gave no reason\n", stderr);
    return FAILED(outcome);
}
