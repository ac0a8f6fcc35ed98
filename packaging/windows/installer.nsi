; Packs dist/windows/UroCall into a per-user installer. The lab's data lies elsewhere, in %LOCALAPPDATA%\UroCall, and is never touched.
Unicode true
SetCompressor /SOLID lzma
!include MUI2.nsh
!include FileFunc.nsh

!define DIST "..\..\dist"
!getdllversion "${DIST}\windows\UroCall\UroCall.exe" PART
!define VERSION "${PART1}.${PART2}.${PART3}"
!define UNINSTALL "Software\Microsoft\Windows\CurrentVersion\Uninstall\UroCall"
!define CLASSES "Software\Classes"

Name UroCall
OutFile "${DIST}\UroCall-${VERSION}-windows-setup.exe"
InstallDir "$LOCALAPPDATA\Programs\UroCall"
InstallDirRegKey HKCU "${UNINSTALL}" InstallLocation
RequestExecutionLevel user
ManifestDPIAware true
BrandingText "UroCall ${VERSION}"

VIProductVersion "${VERSION}.0"
VIAddVersionKey ProductName UroCall
VIAddVersionKey FileDescription "UroCall installer"
VIAddVersionKey FileVersion "${VERSION}"
VIAddVersionKey ProductVersion "${VERSION}"
VIAddVersionKey LegalCopyright "MIT licence"

!define MUI_ICON app.ico
!define MUI_UNICON app.ico
!define MUI_WELCOMEFINISHPAGE_BITMAP side.bmp
!define MUI_WELCOMEPAGE_TITLE "Install UroCall ${VERSION}"
!define MUI_WELCOMEPAGE_TEXT "UroCall is installed for you alone, and needs no admin rights.$\n$\n\
An earlier version is replaced. The lab's records, models and settings stay as they are.$\n$\n\
For Research Use Only. Not for use in diagnostic procedures."
!define MUI_FINISHPAGE_RUN "$INSTDIR\UroCall.exe"
!define MUI_UNCONFIRMPAGE_TEXT_TOP "UroCall will be removed. The lab's records, models and settings stay, in $LOCALAPPDATA\UroCall."
!insertmacro MUI_PAGE_WELCOME
!insertmacro MUI_PAGE_INSTFILES
!insertmacro MUI_PAGE_FINISH
!insertmacro MUI_UNPAGE_CONFIRM
!insertmacro MUI_UNPAGE_INSTFILES
!insertmacro MUI_LANGUAGE English

; A running program cannot be opened for writing. Removing files from under it would break it in mid-run.
!macro WaitUntilClosed program
    ${While} ${FileExists} "$INSTDIR\${program}"
        ClearErrors
        FileOpen $0 "$INSTDIR\${program}" a
        ${IfNot} ${Errors}
            FileClose $0
            ${Break}
        ${EndIf}
        ${If} ${Cmd} `MessageBox MB_RETRYCANCEL|MB_ICONEXCLAMATION "UroCall is open. Close it, then click Retry." /SD IDCANCEL IDCANCEL`
            Abort "Nothing was changed."
        ${EndIf}
    ${EndWhile}
!macroend

!macro RemoveProgram
    !insertmacro WaitUntilClosed UroCall.exe
    !insertmacro WaitUntilClosed urocall-cli.exe
    RMDir /r "$INSTDIR\_internal"
    Delete "$INSTDIR\UroCall.exe"
    Delete "$INSTDIR\urocall-cli.exe"
!macroend

; Offered under Open With; never made the default for a type.
!macro Offer type
    WriteRegStr HKCU "${CLASSES}\.${type}\OpenWithProgids" UroCall.Data ""
!macroend

!macro Withdraw type
    DeleteRegValue HKCU "${CLASSES}\.${type}\OpenWithProgids" UroCall.Data
!macroend

!macro ForEachType action
    !insertmacro ${action} csv
    !insertmacro ${action} tsv
    !insertmacro ${action} txt
    !insertmacro ${action} xls
    !insertmacro ${action} xlsx
    !insertmacro ${action} ods
    !insertmacro ${action} rdml
    !insertmacro ${action} biom
    !insertmacro ${action} qza
    !insertmacro ${action} parquet
    !insertmacro ${action} gz
    !insertmacro ${action} urocall
    ${RefreshShellIcons}
!macroend

Section
    !insertmacro RemoveProgram
    SetOutPath "$INSTDIR"
    File /r "${DIST}\windows\UroCall\*"
    WriteUninstaller "$INSTDIR\uninstall.exe"
    CreateShortcut "$SMPROGRAMS\UroCall.lnk" "$INSTDIR\UroCall.exe"
    CreateShortcut "$DESKTOP\UroCall.lnk" "$INSTDIR\UroCall.exe"

    WriteRegStr HKCU "${CLASSES}\UroCall.Data" "" "Lab data"
    WriteRegStr HKCU "${CLASSES}\UroCall.Data\shell\open" MultiSelectModel Player  ; or Explorer stops at 15 files
    WriteRegStr HKCU "${CLASSES}\UroCall.Data\shell\open\command" "" '"$INSTDIR\UroCall.exe" "%1"'
    !insertmacro ForEachType Offer

    WriteRegStr HKCU "${UNINSTALL}" DisplayName UroCall
    WriteRegStr HKCU "${UNINSTALL}" DisplayVersion "${VERSION}"
    WriteRegStr HKCU "${UNINSTALL}" DisplayIcon "$INSTDIR\UroCall.exe"
    WriteRegStr HKCU "${UNINSTALL}" InstallLocation "$INSTDIR"
    WriteRegStr HKCU "${UNINSTALL}" UninstallString '"$INSTDIR\uninstall.exe"'
    WriteRegStr HKCU "${UNINSTALL}" QuietUninstallString '"$INSTDIR\uninstall.exe" /S'
    WriteRegDWORD HKCU "${UNINSTALL}" NoModify 1
    WriteRegDWORD HKCU "${UNINSTALL}" NoRepair 1
    SectionGetSize 0 $0
    WriteRegDWORD HKCU "${UNINSTALL}" EstimatedSize $0
SectionEnd

Section Uninstall
    !insertmacro RemoveProgram
    Delete "$INSTDIR\uninstall.exe"
    RMDir "$INSTDIR"
    Delete "$SMPROGRAMS\UroCall.lnk"
    Delete "$DESKTOP\UroCall.lnk"
    DeleteRegKey HKCU "${CLASSES}\UroCall.Data"
    DeleteRegKey HKCU "${UNINSTALL}"
    !insertmacro ForEachType Withdraw
SectionEnd
