; A per-user installer: no admin rights. packaging/bundle.py compiles it, and defines Version.
[Setup]
AppId=UroCall
AppName=UroCall
AppVersion={#Version}
DefaultDirName={userpf}\UroCall
DisableProgramGroupPage=yes
PrivilegesRequired=lowest
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
ChangesAssociations=yes
UninstallDisplayIcon={app}\UroCall.exe
OutputDir=..\dist
WizardStyle=modern

[InstallDelete]
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "..\dist\UroCall\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{userprograms}\UroCall"; Filename: "{app}\UroCall.exe"
Name: "{userdesktop}\UroCall"; Filename: "{app}\UroCall.exe"

; Offered under Open With; never made the default for a type.
[Registry]
Root: HKCU; Subkey: "Software\Classes\UroCall.Data"; ValueType: string; ValueData: "Lab data"; Flags: uninsdeletekey
Root: HKCU; Subkey: "Software\Classes\UroCall.Data\shell\open\command"; ValueType: string; ValueData: """{app}\UroCall.exe"" ""%1"""
#dim Types[9] {"csv", "tsv", "txt", "xls", "xlsx", "rdml", "biom", "qza", "urocall"}
#define Index
#sub OpenWith
Root: HKCU; Subkey: "Software\Classes\.{#Types[Index]}\OpenWithProgids"; ValueType: string; ValueName: "UroCall.Data"; ValueData: ""; Flags: uninsdeletevalue
#endsub
#for {Index = 0; Index < DimOf(Types); Index++} OpenWith

[Run]
Filename: "{app}\UroCall.exe"; Description: "Open UroCall"; Flags: nowait postinstall skipifsilent
