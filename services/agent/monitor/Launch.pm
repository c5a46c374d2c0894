# Starts a job's first process. Each step that fails dies with its name and errno, which launch/failure.ts words.
package Launch;
use strict;
use warnings;
use Errno qw(EACCES EINVAL ENOENT);
use Fcntl qw(F_SETFL O_APPEND O_CREAT O_NOCTTY O_NONBLOCK O_RDONLY O_WRONLY);
use POSIX ();
use System;
use Terminal;

sub fail { die { step => $_[0], errno => $_[1] // $! + 0 } }

sub make_folders {
  my ($request) = @_;
  my $folder = $request->{folder};
  mkdir $folder, 0711 or fail('folder');
  # The folder itself stays the agent's, so a job can put no link where its monitor writes.
  chmod 0711, $folder;
  for my $own (map { "$folder/$_" } @{ $request->{own_folders} }) {
    mkdir $own, 0700 or fail('folder');
    chown $request->{uid}, $request->{gid}, $own or fail('folder') if defined $request->{uid};
  }
}

my ($host_mounts, $present_view) = (undef, '');

# A view is a mount namespace. It is kept for the next job, since making one costs more than a launch.
sub enter_view {
  my ($request) = @_;
  my $view = $request->{view} // '';
  return if $view eq $present_view;
  $host_mounts or open $host_mounts, '<', '/proc/self/ns/mnt' or fail('view');
  $present_view = 'unfinished';
  System::enter_mounts($host_mounts) or fail('view');
  if ($view ne '') {
    # As a slave, it still sees what the machine mounts later, such as automounted homes.
    System::unshare_mounts() && System::mount('none', '/', qw(recursive slave)) or fail('view');
    my %replacement = @{ $request->{replaced_files} // [] };
    System::mount($replacement{$_}, $_, 'bind') or fail('view') for keys %replacement;
    for my $device (grep { -e } @{ $request->{hidden_devices} // [] }) {
      System::mount($device, $device, 'bind') && System::mount('none', $device, qw(remount bind nodev)) or fail('view');
    }
  }
  $present_view = $view;
}

# Runs code with the job's rights. The real uid stays root's, so the job cannot signal its monitor.
sub as_account {
  my ($request, $code) = @_;
  return $code->() if !defined $request->{uid};
  local $> = $request->{uid};
  $> == $request->{uid} or fail('account');
  return $code->();
}

# Gives the variables that go with the folder, and a note if it is not the one that the caller preferred.
sub enter_folder {
  my ($request) = @_;
  my ($cwd, $env) = @$request{qw(cwd env)};
  return [@$env, @{ $request->{cwd_env} }] if defined $cwd && chdir $cwd;
  fail('cwd') if defined $cwd && !defined $request->{scratch_note};
  chdir "$request->{folder}/work" or fail('folder');
  return ($env, $request->{scratch_note});
}

sub open_output_file {
  my ($path) = @_;
  mkdir substr $path, 0, pos $path while $path =~ m{[^/]/}g;
  sysopen my $file, $path, O_WRONLY | O_CREAT | O_APPEND | O_NONBLOCK | O_NOCTTY, 0666 or fail('output');
  -f $file || -c _ or fail('output', EINVAL);
  return $file;
}

sub write_file {
  my ($path, $text) = @_;
  sysopen my $file, $path, O_WRONLY or return 0;
  return syswrite $file, $text;
}

# In the child. Nothing of the job's is in its environment until it has given up root for good.
sub become_job {
  my ($request, $env, $stdin, $stdout, $stderr, $status) = @_;
  POSIX::setsid();
  Terminal::control($stdin) or fail('fork') if $request->{rows};
  write_file("$request->{cgroup}/cgroup.procs", 0) or fail('cgroup') if defined $request->{cgroup};
  write_file('/proc/self/oom_score_adj', $request->{oom_score});
  if (defined(my $uid = $request->{uid})) {
    POSIX::setgid($request->{gid}) && POSIX::setuid($uid) && $< == $uid or fail('account');
  }
  syswrite $status, "read-only\n" if !POSIX::access('.', POSIX::W_OK());
  POSIX::dup2(fileno $stdin, 0) if $stdin;
  POSIX::dup2(fileno $stdout, 1);
  POSIX::dup2(fileno $stderr, 2);
  %ENV = @$env;
  $ENV{TERM} = $request->{term} if defined $request->{term};
  POSIX::sigprocmask(POSIX::SIG_SETMASK(), POSIX::SigSet->new);
  my $program = $request->{command}[0];
  no warnings 'exec';
  exec { $program } @{ $request->{command} };
  my $errno = $! + 0;
  # A search of the PATH fails as EACCES if any folder on it is closed to the account.
  $errno = ENOENT if $errno == EACCES && $program !~ m{/} && !grep { -e "$_/$program" } split /:/, $ENV{PATH};
  fail('exec', $errno);
}

# Puts the monitor's ends into `started`. Gives the command's: its three streams, and that of its launch status.
sub open_streams {
  my ($request, $started) = @_;
  my %theirs;
  if ($request->{rows}) {
    my ($master, $slave) = Terminal::open_pair(@$request{qw(rows columns)}) or fail('fork');
    @$started{qw(input stdout)} = ($master) x 2;
    @theirs{qw(stdin stdout stderr)} = ($slave) x 3;
  } elsif ($request->{stdin}) {
    pipe $theirs{stdin}, $started->{input} or fail('fork');
    fcntl $started->{input}, F_SETFL, O_NONBLOCK;
  }
  for my $name (grep { !$theirs{$_} } qw(stdout stderr status)) {
    pipe $started->{$name}, $theirs{$name} or fail('fork');
    fcntl $started->{$name}, F_SETFL, O_NONBLOCK;
  }
  return @theirs{qw(stdin stdout stderr status)};
}

# Gives the process's id, the monitor's ends of its streams and of its launch status, its output file, and any note.
sub start {
  my ($request) = @_;
  enter_view($request);
  if (defined $request->{uid}) {
    $) = "$request->{gid} $request->{groups}";
    $) == $request->{gid} or fail('account');
  }
  my (%started, $env, @ends);
  as_account($request, sub {
    sysopen my $file, $_, O_RDONLY and fail('secret', 0) for @{ $request->{secrets} // [] };
    ($env, $started{note}) = enter_folder($request);
    $started{file} = open_output_file($request->{output}) if defined $request->{output};
    # The account must own these, or a script's `echo > /dev/stderr` would fail.
    @ends = open_streams($request, \%started);
  });
  $started{pid} = fork // fail('fork');
  return \%started if $started{pid};
  eval { become_job($request, $env, @ends) };
  syswrite $ends[3], ref $@ ? "$@->{step} $@->{errno}\n" : "fork 0\n";
  POSIX::_exit(127);
}

1;
