# A monitor's connection to the agent, and its loop.
package Monitor;
use strict;
use warnings;
use Job;
use POSIX ();
use Socket qw(AF_UNIX MSG_NOSIGNAL SOCK_STREAM pack_sockaddr_un);
use System;

my $reconnect_seconds = 0.25;
# Without a handle for signals, while killing a job that may still be forking, or while one waits for a reader.
my $poll_seconds = 0.05;
# For the timers of sessions.
my $session_seconds = 0.25;
my %is_list = map { $_ => 1 } qw(command env cwd_env own_folders secrets replaced_files hidden_devices);

my ($home, $agent, $received, $job, $is_watched, $signals, $identity, $busy_title);
my $idle_title = 'allot monitor';

sub tell_agent { send $agent, $_[0], MSG_NOSIGNAL if $agent }

# By a relative path, since a socket's address has at most 107 bytes.
sub connect_to_agent {
  socket my $socket, AF_UNIX, SOCK_STREAM, 0 or return;
  my $is_connected = chdir($home) && connect $socket, pack_sockaddr_un('monitors.sock');
  chdir '/';
  return if !$is_connected;
  ($agent, $received, $is_watched) = ($socket, '', 0);
  my $has_job = $job ? 'true' : 'false';
  tell_agent(join '', qq({"hello":{"pid":$$,"hasJob":$has_job,"hasSessions":true}}\n), $job ? @{ $job->{entries} } : ());
}

sub parse_request {
  my @fields = unpack '(N/a*)*', $_[0];
  my %request;
  while (my ($name, $value) = splice @fields, 0, 2) {
    $is_list{$name} ? push @{ $request{$name} }, $value : ($request{$name} = $value);
  }
  return \%request;
}

sub take_requests {
  return undef $agent if !sysread $agent, $received, 1 << 20, length $received;
  while (length $received >= 4 && length $received >= 4 + unpack 'N', $received) {
    my $request = parse_request(substr substr($received, 0, 4 + unpack('N', $received), ''), 4);
    my $action = $request->{do};
    if ($action eq 'start' && !$job) {
      $0 = $busy_title;
      ($job, $is_watched) = (Job->start($request, $identity, \&tell_agent), 0);
    }
    # A request for the last job may arrive after its end.
    next if !$job || $request->{key} ne $job->{request}{key};
    $job->signal(@$request{qw(signal entry)}) if $action eq 'signal';
    # A job needs its grace to save its work.
    $job->{output}->stop_waiting if $action eq 'signal' && $request->{signal};
    $job->{output}->follow(@$request{qw(from to)}) if $action eq 'follow';
    $is_watched = 1 if $action eq 'watch';
    $job->{sessions}->answer($request) if $action eq 'session';
  }
}

# Gives a function that says whether a handle is ready.
sub wait_for_news {
  my $wanted = '';
  my $is_held = $job && $job->{output}->is_waiting;
  vec($wanted, fileno $_, 1) = 1 for grep { defined } $agent, $signals, $job && !$is_held ? $job->pipes : ();
  my $polls = $job && ($job->{is_killed} || !$signals || $is_held);
  my ($writable, @sessions) = ('', $job ? $job->{sessions}->all : ());
  vec($wanted, fileno $_, 1) = 1 for map { $_->to_read } @sessions;
  vec($writable, fileno $_, 1) = 1 for map { $_->to_write } @sessions;
  my $seconds = $polls ? $poll_seconds : @sessions ? $session_seconds : $agent ? undef : $reconnect_seconds;
  my $count = select my $ready = $wanted, $writable, undef, $seconds;
  return sub { $count > 0 && $_[0] && vec $ready, fileno $_[0], 1 };
}

# A machine that shuts down sends SIGTERM to everything. The job's end is then the node's doing, and no failure.
sub take_sigterm {
  return undef $agent if !$job;
  $job->record('{"shutdown":{}}');
  $job->{output}->stop_waiting;
  $job->signal('TERM');
}

sub attend_to_job {
  my ($is_ready) = @_;
  $job->read_pipes($is_ready);
  $job->{is_killed} = 1 if $job->{sessions}->attend($is_ready);
  connect_to_agent() if !$agent;
  # With no agent and no folder, nobody could ever stop the job or learn of its end.
  $job->{is_killed} = 1 if !$agent && !-d $job->{request}{folder};
  $job->signal('KILL') if $job->{is_killed};
  if ($job->reap) {
    $job->finish;
    undef $job;
    $0 = $idle_title;
  } elsif ($is_watched && delete $job->{has_written}) {
    $is_watched = 0;
    tell_agent("\n");
  }
  $job->{sessions}->tell_news if $job;
}

sub serve {
  my ($folder_id, $folder) = @_;
  # An agent in another folder finds running jobs by this title: see folder/left-jobs.ts.
  ($0, $busy_title) = ($idle_title, "$idle_title $folder_id $folder");
  ($home, $identity, $signals) = (POSIX::getcwd(), '{"monitor":' . System::identify($$) . '}', System::open_signals());
  System::adopt_orphans();
  connect_to_agent();
  while ($agent || $job) {
    my $is_ready = wait_for_news();
    take_sigterm() if $is_ready->($signals) && grep { $_ == POSIX::SIGTERM() } System::read_signals($signals);
    take_requests() if $is_ready->($agent);
    attend_to_job($is_ready) if $job;
  }
}

1;
